<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>pgnfs</groupId>
    <artifactId>pgnfs-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>pgnfs-system-tests</artifactId>
  <description>Tests of the built jar, with clients that we did not write.</description>

  <properties>
    <!-- The incremental check warns about a module that has no main classes. -->
    <maven.compiler.useIncrementalCompilation>false</maven.compiler.useIncrementalCompilation>
    <pgnfs.engine>native</pgnfs.engine>
  </properties>

  <dependencies>
    <!-- So that its jar, which is in the image, is built first. -->
    <dependency>
      <groupId>pgnfs</groupId>
      <artifactId>pgnfs-csi</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>pgnfs</groupId>
      <artifactId>pgnfs-server</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>pgnfs</groupId>
      <artifactId>pgnfs-server</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>pgnfs</groupId>
      <artifactId>pgnfs-storage</artifactId>
      <type>test-jar</type>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.20.1</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <testSourceDirectory>java</testSourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <configuration>
          <!-- Failsafe does not heed -DskipTests by itself. -->
          <skip>${skipTests}</skip>
          <!-- The kernel client has one CPU and waits a lot, so the other tests run beside it. -->
          <forkCount>3</forkCount>
          <!-- So the long classes, whose names start with Kernel, do not come last. -->
          <runOrder>alphabetical</runOrder>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <systemPropertyVariables>
            <pgnfs.engine>${pgnfs.engine}</pgnfs.engine>
            <pgnfs.jar>${project.basedir}/../../server/target/pgnfs.jar</pgnfs.jar>
            <pgnfs.version>${project.version}</pgnfs.version>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <configuration>
          <java>
            <includes>
              <include>java/**/*.java</include>
            </includes>
          </java>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>nfs4j</id>
      <properties>
        <pgnfs.engine>nfs4j</pgnfs.engine>
      </properties>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-failsafe-plugin</artifactId>
            <configuration>
              <!-- The other classes test what is the same under both engines. -->
              <includes>
                <include>Kernel*IT</include>
                <include>LibnfsIT</include>
                <include>TakeoverIT</include>
              </includes>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
