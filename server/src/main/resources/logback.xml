<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%date{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %level %logger{0}: %message%n</pattern>
    </encoder>
  </appender>

  <!-- pgnfs reports what these two run into, in its own words. -->
  <logger name="com.zaxxer.hikari" level="error"/>
  <logger name="org.flywaydb" level="off"/>

  <!-- nfs4j logs a stack trace for everyday refusals, which any client can cause. -->
  <logger name="org.dcache.nfs" level="off"/>

  <root level="warn">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
