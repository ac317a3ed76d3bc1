# Build from the project's root: docker build -f docker/Dockerfile -t pgnfs:local .

# The jar carries PostgreSQL for the platform that builds it, so this stage runs on the target's.
FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /build
COPY . .
RUN mvn -B -q -Dquick -DskipTests -pl server,csi -am package

# Not Alpine: the PostgreSQL in the jar needs glibc.
FROM eclipse-temurin:17-jre-noble
# A new named volume takes the owner and mode of /var/lib/pgnfs. Group 0 is that of a bare --user UID.
RUN apt-get update \
 && apt-get install -y --no-install-recommends libnss-wrapper \
 && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 2049 pgnfs \
 && useradd --uid 2049 --gid 2049 --home-dir /nonexistent --shell /usr/sbin/nologin pgnfs \
 && install -d -o 2049 -g 0 -m 770 /var/lib/pgnfs
COPY --from=build /build/server/target/pgnfs.jar /usr/local/lib/pgnfs.jar
COPY --from=build /build/csi/target/pgnfs-csi.jar /usr/local/lib/pgnfs-csi.jar
COPY docker/image/pgnfs /usr/local/bin/pgnfs
COPY docker/image/pgnfs-csi /usr/local/bin/pgnfs-csi
COPY docker/image/pgnfs-ready /usr/local/bin/pgnfs-ready
RUN chmod 755 /usr/local/bin/pgnfs /usr/local/bin/pgnfs-csi /usr/local/bin/pgnfs-ready

# A number, since Kubernetes cannot tell from a name that it is not root.
USER 2049:2049
# This admits nobody: without an export rule, only loopback clients get in.
ENV PGNFS_BIND=0.0.0.0
# Probes and Prometheus come from outside the container, which only a port that is named answers.
ENV PGNFS_HTTP_PORT=9049
EXPOSE 2049 9049
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["pgnfs-ready"]
ENTRYPOINT ["pgnfs"]
CMD ["serve"]
