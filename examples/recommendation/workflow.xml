<!-- "Customers also bought": from one day's behaviour log to each item's ten most similar items, in MySQL. -->
<workflow-app xmlns="uri:oozie:workflow:1.0" name="recommendation">
    <parameters>
        <property><name>day</name><description>The day of the log, as 2024-03-01</description></property>
        <property><name>shop</name><description>The URI of the folder that holds the shop's data</description></property>
        <property><name>database</name><description>A JDBC URL</description></property>
        <property><name>databaseUser</name></property>
        <property><name>databasePassword</name></property>
        <property><name>alertTo</name><description>Who gets mail when a step fails</description></property>
        <property><name>reducers</name><value>1</value></property>
    </parameters>
    <global>
        <resource-manager>${resourceManager}</resource-manager>
        <name-node>${nameNode}</name-node>
    </global>

    <start to="anything-new"/>

    <!-- When a day is run again, its log is in the archive already. -->
    <decision name="anything-new">
        <switch>
            <case to="archive">${fs:exists(concat(concat(concat(shop, '/incoming/'), day), '/*.csv'))}</case>
            <default to="weigh"/>
        </switch>
    </decision>

    <!-- The done flag stays behind, so that the coordinator can rerun the day. -->
    <action name="archive">
        <fs>
            <configuration>
                <property><name>howdah.action.timeout</name><value>5m</value></property>
            </configuration>
            <mkdir path="${shop}/archive/${day}"/>
            <move source="${shop}/incoming/${day}/*.csv" target="${shop}/archive/${day}"/>
        </fs>
        <ok to="weigh"/>
        <error to="alert"/>
    </action>

    <action name="weigh">
        <hive xmlns="uri:oozie:hive-action:1.0">
            <configuration>
                <property><name>howdah.action.timeout</name><value>1h</value></property>
            </configuration>
            <script>weigh.sql</script>
            <param>DAY=${day}</param>
            <param>INPUT=${shop}/archive/${day}</param>
            <param>OUTPUT=${shop}/work/${day}/baskets</param>
        </hive>
        <ok to="similarity"/>
        <error to="alert"/>
    </action>

    <action name="similarity">
        <map-reduce>
            <prepare>
                <delete path="${shop}/work/${day}/similarity"/>
            </prepare>
            <streaming>
                <mapper>awk -f pairs.awk</mapper>
                <reducer>awk -f cosine.awk</reducer>
            </streaming>
            <configuration>
                <property><name>howdah.action.timeout</name><value>2h</value></property>
                <property><name>mapreduce.input.fileinputformat.inputdir</name><value>${shop}/work/${day}/baskets</value></property>
                <property><name>mapreduce.output.fileoutputformat.outputdir</name><value>${shop}/work/${day}/similarity</value></property>
                <property><name>mapreduce.job.reduces</name><value>${reducers}</value></property>
            </configuration>
            <file>pairs.awk</file>
            <file>cosine.awk</file>
        </map-reduce>
        <ok to="top-ten"/>
        <error to="alert"/>
    </action>

    <action name="top-ten">
        <hive xmlns="uri:oozie:hive-action:1.0">
            <prepare>
                <delete path="${shop}/work/${day}/top-ten"/>
            </prepare>
            <configuration>
                <property><name>howdah.action.timeout</name><value>1h</value></property>
            </configuration>
            <script>top-ten.sql</script>
            <param>DAY=${day}</param>
            <param>INPUT=${shop}/work/${day}/similarity</param>
            <param>OUTPUT=${shop}/work/${day}/top-ten</param>
        </hive>
        <ok to="check"/>
        <error to="alert"/>
    </action>

    <!-- YARN brings the folder to the script, which so needs no Hadoop client. -->
    <action name="check">
        <shell xmlns="uri:oozie:shell-action:1.0">
            <configuration>
                <property><name>howdah.action.timeout</name><value>10m</value></property>
            </configuration>
            <exec>check.sh</exec>
            <argument>top-ten</argument>
            <file>check.sh</file>
            <file>${shop}/work/${day}/top-ten</file>
            <capture-output/>
        </shell>
        <ok to="export"/>
        <error to="alert"/>
    </action>

    <!-- An upsert, so that a day can be exported again. -->
    <action name="export">
        <sqoop xmlns="uri:oozie:sqoop-action:1.0">
            <configuration>
                <property><name>howdah.action.timeout</name><value>30m</value></property>
            </configuration>
            <arg>export</arg>
            <arg>--connect</arg><arg>${database}</arg>
            <arg>--username</arg><arg>${databaseUser}</arg>
            <arg>--password</arg><arg>${databasePassword}</arg>
            <arg>--table</arg><arg>recommendation</arg>
            <arg>--export-dir</arg><arg>${shop}/work/${day}/top-ten</arg>
            <arg>--input-fields-terminated-by</arg><arg>,</arg>
            <arg>--update-key</arg><arg>day,item,place</arg>
            <arg>--update-mode</arg><arg>allowinsert</arg>
            <arg>--num-mappers</arg><arg>1</arg>
        </sqoop>
        <ok to="end"/>
        <error to="alert"/>
    </action>

    <action name="alert">
        <email xmlns="uri:oozie:email-action:0.2">
            <to>${alertTo}</to>
            <subject>The recommendations for ${day} failed at ${wf:lastErrorNode()}</subject>
            <body>Job ${wf:id()}: ${wf:errorMessage(wf:lastErrorNode())}</body>
        </email>
        <ok to="fail"/>
        <error to="fail"/>
    </action>

    <kill name="fail">
        <message>${wf:lastErrorNode()} failed: ${wf:errorMessage(wf:lastErrorNode())}</message>
    </kill>
    <end name="end"/>
</workflow-app>
