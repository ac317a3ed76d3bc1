<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>pgnfs</groupId>
    <artifactId>pgnfs-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>pgnfs-server</artifactId>
  <description>The NFS server and the pgnfs command.</description>

  <dependencies>
    <dependency>
      <groupId>pgnfs</groupId>
      <artifactId>pgnfs-storage</artifactId>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
    </dependency>
    <dependency>
      <groupId>org.dcache</groupId>
      <artifactId>oncrpc4j-core</artifactId>
      <version>3.4.2</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
    </dependency>
    <dependency>
      <groupId>pgnfs</groupId>
      <artifactId>pgnfs-storage</artifactId>
      <type>test-jar</type>
    </dependency>
  </dependencies>
</project>
