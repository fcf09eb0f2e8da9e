<!-- Counts the words of two texts side by side, and publishes the commonest if there are enough. -->
<workflow-app xmlns="uri:oozie:workflow:1.0" name="word-report">
    <parameters>
        <property><name>output</name><description>The folder of the report, as a URI</description></property>
        <property><name>minimumWords</name><value>100</value></property>
    </parameters>
    <global>
        <resource-manager>local</resource-manager>
        <name-node>file:///</name-node>
    </global>

    <start to="count"/>

    <fork name="count">
        <path start="count-morning"/>
        <path start="count-evening"/>
    </fork>
    <action name="count-morning">
        <shell xmlns="uri:oozie:shell-action:1.0">
            <exec>count.sh</exec>
            <file>input/morning.txt#text</file>
            <capture-output/>
        </shell>
        <ok to="counted"/>
        <error to="fail"/>
    </action>
    <action name="count-evening">
        <shell xmlns="uri:oozie:shell-action:1.0">
            <exec>count.sh</exec>
            <file>input/evening.txt#text</file>
            <capture-output/>
        </shell>
        <ok to="counted"/>
        <error to="fail"/>
    </action>
    <join name="counted" to="enough"/>

    <decision name="enough">
        <switch>
            <case to="publish">
                ${wf:actionData('count-morning')['words'] + wf:actionData('count-evening')['words'] ge minimumWords}
            </case>
            <default to="too-few"/>
        </switch>
    </decision>

    <action name="publish">
        <sub-workflow>
            <app-path>${replaceAll(wf:appPath(), '/workflow.xml$', '')}/publish</app-path>
            <propagate-configuration/>
            <configuration>
                <property>
                    <name>morning</name>
                    <value>${wf:actionData('count-morning')['commonest']}</value>
                </property>
                <property>
                    <name>evening</name>
                    <value>${wf:actionData('count-evening')['commonest']}</value>
                </property>
            </configuration>
        </sub-workflow>
        <ok to="end"/>
        <error to="fail"/>
    </action>

    <kill name="too-few">
        <message>The texts have fewer than ${minimumWords} words</message>
    </kill>
    <kill name="fail">
        <message>${wf:lastErrorNode()} failed: ${wf:errorMessage(wf:lastErrorNode())}</message>
    </kill>
    <end name="end"/>
</workflow-app>
