<workflow-app xmlns="uri:oozie:workflow:1.0" name="sales">
  <global>
    <resource-manager>${resourceManager}</resource-manager>
    <name-node>${nameNode}</name-node>
  </global>
  <start to="count"/>
  <action name="count">
    <shell xmlns="uri:oozie:shell-action:1.0">
      <exec>count.sh</exec>
      <argument>${input}</argument>
      <capture-output/>
    </shell>
    <ok to="enough"/>
    <error to="fail"/>
  </action>
  <decision name="enough">
    <switch>
      <case to="split">
        ${wf:actionData('count')['rows']
            ge threshold + 0}
      </case>
      <default to="report"/>
    </switch>
  </decision>
  <fork name="split">
    <path start="summarise"/>
    <path start="archive"/>
  </fork>
  <action name="summarise">
    <hive2 xmlns="uri:oozie:hive2-action:1.0">
      <jdbc-url>jdbc:hive2://hive.example.org:10000</jdbc-url>
      <script>summary.sql</script>
      <param>OUTPUT=${warehouse}/summary/${wf:id()}</param>
    </hive2>
    <ok to="merge"/>
    <error to="fail"/>
  </action>
  <action name="archive">
    <fs>
      <mkdir path="${warehouse}/archive"/>
    </fs>
    <ok to="merge"/>
    <error to="fail"/>
  </action>
  <join name="merge" to="report"/>
  <action name="report">
    <email xmlns="uri:oozie:email-action:0.2">
      <to>${recipient}</to>
      <subject>Sales</subject>
      <body>Profit &amp; loss are ready.
        <![CDATA[Job: <${wf:id()}>]]>
        Input: ${input}</body>
    </email>
    <ok to="done"/>
    <error to="fail"/>
  </action>
  <kill name="fail">
    <message>${wf:errorMessage(wf:lastErrorNode())}</message>
  </kill>
  <end name="done"/>
</workflow-app>
