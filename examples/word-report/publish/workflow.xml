<!-- Writes the report beside its final place, then swaps it in, so that a reader never sees half of one. -->
<workflow-app xmlns="uri:oozie:workflow:1.0" name="publish-report">
    <parameters>
        <property><name>output</name></property>
        <property><name>morning</name></property>
        <property><name>evening</name></property>
    </parameters>
    <global>
        <resource-manager>local</resource-manager>
        <name-node>file:///</name-node>
    </global>

    <start to="write"/>

    <action name="write">
        <shell xmlns="uri:oozie:shell-action:1.0">
            <prepare>
                <mkdir path="${output}/${wf:id()}"/>
            </prepare>
            <exec>write.sh</exec>
            <argument>${replaceAll(output, '^file:/*', '/')}/${wf:id()}/report.txt</argument>
            <argument>Morning: ${morning}</argument>
            <argument>Evening: ${evening}</argument>
            <file>write.sh</file>
        </shell>
        <ok to="swap"/>
        <error to="fail"/>
    </action>

    <action name="swap">
        <fs>
            <touchz path="${output}/${wf:id()}/_SUCCESS"/>
            <delete path="${output}/latest"/>
            <move source="${output}/${wf:id()}" target="${output}/latest"/>
        </fs>
        <ok to="end"/>
        <error to="fail"/>
    </action>

    <kill name="fail">
        <message>${wf:lastErrorNode()} failed: ${wf:errorMessage(wf:lastErrorNode())}</message>
    </kill>
    <end name="end"/>
</workflow-app>
