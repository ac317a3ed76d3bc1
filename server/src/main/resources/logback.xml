<?xml version="1.0" encoding="UTF-8"?>
<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <filter class="pgnfs.observe.log.RepeatFilter">
      <!-- These answer a reload, which a person may try several times in a row. -->
      <exempt>pgnfs.export.ExportsInForce</exempt>
      <exempt>pgnfs.watch.Watched</exempt>
    </filter>
    <encoder class="ch.qos.logback.core.encoder.LayoutWrappingEncoder">
      <charset>UTF-8</charset>
      <layout class="pgnfs.observe.log.LogLayout"/>
    </encoder>
  </appender>

  <appender name="stdout" class="ch.qos.logback.core.ConsoleAppender">
    <encoder class="ch.qos.logback.core.encoder.LayoutWrappingEncoder">
      <charset>UTF-8</charset>
      <layout class="pgnfs.observe.log.LogLayout"/>
    </encoder>
  </appender>

  <logger name="pgnfs.console" level="info" additivity="false">
    <appender-ref ref="stdout"/>
  </logger>

  <!-- pgnfs reports what these two run into, in its own words. -->
  <logger name="com.zaxxer.hikari" level="error"/>
  <logger name="org.flywaydb" level="off"/>

  <!-- Netty warns if no interface has a hardware address, which it wants only to name channels. -->
  <logger name="io.netty.util.internal.MacAddressUtil" level="error"/>

  <!-- nfs4j logs a stack trace for everyday refusals, which any client can cause. -->
  <logger name="org.dcache.nfs" level="off"/>

  <root level="warn">
    <appender-ref ref="stderr"/>
  </root>
</configuration>
