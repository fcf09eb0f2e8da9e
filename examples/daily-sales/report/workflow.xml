<workflow-app xmlns="uri:oozie:workflow:1.0" name="report">
    <global>
        <resource-manager>local</resource-manager>
        <name-node>file:///</name-node>
    </global>

    <start to="report"/>

    <action name="report">
        <shell xmlns="uri:oozie:shell-action:1.0">
            <prepare>
                <mkdir path="${output}"/>
            </prepare>
            <exec>report.sh</exec>
            <argument>${output}</argument>
            <argument>${inputs}</argument>
            <file>report.sh</file>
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
