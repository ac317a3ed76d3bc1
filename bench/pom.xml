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

  <artifactId>pgnfs-bench</artifactId>
  <description>Experiments that measure a whole running pgnfs.</description>

  <dependencies>
    <dependency>
      <groupId>pgnfs</groupId>
      <artifactId>pgnfs-server</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <finalName>pgnfs-bench</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <mainClass>pgnfs.bench.BenchCommand</mainClass>
            </manifest>
            <!-- So what is measured is the jar that users run, and not a copy of its classes. -->
            <manifestEntries>
              <Class-Path>../../server/target/pgnfs.jar</Class-Path>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
