<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="report"
        frequency="${coord:days(1)}" start="${start}" end="${end}" timezone="UTC">
    <controls>
        <!-- A day's action is made at midnight, and waits for the day's last sales. The default is two hours. -->
        <timeout>${coord:days(1)}</timeout>
    </controls>
    <datasets>
        <include>${coord:conf('oozie.coord.application.path')}/../datasets.xml</include>
    </datasets>
    <input-events>
        <data-in name="sales" dataset="sales">
            <start-instance>${coord:current(0)}</start-instance>
            <end-instance>${coord:current(3)}</end-instance>
        </data-in>
    </input-events>
    <output-events>
        <data-out name="report" dataset="reports"><instance>${coord:current(0)}</instance></data-out>
    </output-events>
    <action>
        <workflow>
            <app-path>${coord:conf('oozie.coord.application.path')}</app-path>
            <configuration>
                <property><name>inputs</name><value>${coord:dataIn('sales')}</value></property>
                <property><name>output</name><value>${coord:dataOut('report')}</value></property>
            </configuration>
        </workflow>
    </action>
</coordinator-app>
