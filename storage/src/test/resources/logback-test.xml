<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level %logger{0}: %msg%n%ex{short}</pattern>
    </encoder>
  </appender>
  <logger name="com.zaxxer.hikari" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
