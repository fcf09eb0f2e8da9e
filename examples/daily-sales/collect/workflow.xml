<workflow-app xmlns="uri:oozie:workflow:1.0" name="collect">
    <global>
        <resource-manager>local</resource-manager>
        <name-node>file:///</name-node>
    </global>

    <start to="collect"/>

    <action name="collect">
        <shell xmlns="uri:oozie:shell-action:1.0">
            <prepare>
                <mkdir path="${output}"/>
            </prepare>
            <exec>collect.sh</exec>
            <argument>${output}</argument>
            <argument>${hour}</argument>
            <file>collect.sh</file>
        </shell>
        <ok to="flag"/>
        <error to="fail"/>
    </action>
    <action name="flag">
        <fs>
            <touchz path="${output}/_SUCCESS"/>
        </fs>
        <ok to="end"/>
        <error to="fail"/>
    </action>

    <kill name="fail">
        <message>${wf:lastErrorNode()} failed: ${wf:errorMessage(wf:lastErrorNode())}</message>
    </kill>
    <end name="end"/>
</workflow-app>
