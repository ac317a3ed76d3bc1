package pgnfs.model;

import org.jspecify.annotations.Nullable;

/** A row as it is published and as it will be. Null stands for no row. */
public record Edit<T>(@Nullable T before, @Nullable T after) {}
