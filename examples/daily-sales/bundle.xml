<!-- Two coordinators that meet at a dataset: one collects sales four times a day, the other adds up each whole day. -->
<bundle-app xmlns="uri:oozie:bundle:0.2" name="daily-sales">
    <parameters>
        <property><name>data</name><description>A folder on this machine</description></property>
        <property><name>start</name></property>
        <property><name>end</name></property>
    </parameters>
    <coordinator name="collect">
        <app-path>${bundle:conf('oozie.bundle.application.path')}/collect</app-path>
    </coordinator>
    <coordinator name="report">
        <app-path>${bundle:conf('oozie.bundle.application.path')}/report</app-path>
    </coordinator>
</bundle-app>
