<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="collect"
        frequency="${coord:hours(6)}" start="${start}" end="${end}" timezone="UTC">
    <controls>
        <concurrency>2</concurrency>
    </controls>
    <datasets>
        <include>${coord:conf('oozie.coord.application.path')}/../datasets.xml</include>
    </datasets>
    <output-events>
        <data-out name="sales" dataset="sales"><instance>${coord:current(0)}</instance></data-out>
    </output-events>
    <action>
        <workflow>
            <app-path>${coord:conf('oozie.coord.application.path')}</app-path>
            <configuration>
                <property><name>output</name><value>${coord:dataOut('sales')}</value></property>
                <property><name>hour</name><value>${coord:formatTime(coord:nominalTime(), 'H')}</value></property>
            </configuration>
        </workflow>
    </action>
</coordinator-app>
