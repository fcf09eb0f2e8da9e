<!-- At 02:00 China time, once yesterday's log has its done flag, works out yesterday's recommendations. -->
<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="recommendation-nightly"
                 frequency="${coord:days(1)}" start="${start}" end="${end}" timezone="Asia/Shanghai">
    <controls>
        <!-- Minutes to wait for the log. -->
        <timeout>360</timeout>
        <concurrency>1</concurrency>
    </controls>
    <datasets>
        <dataset name="behaviour" frequency="${coord:days(1)}" initial-instance="2024-01-01T02:00+0800" timezone="Asia/Shanghai">
            <uri-template>${shop}/incoming/${YEAR}-${MONTH}-${DAY}</uri-template>
            <done-flag>_SUCCESS</done-flag>
        </dataset>
    </datasets>
    <input-events>
        <data-in name="yesterday" dataset="behaviour">
            <instance>${coord:current(-1)}</instance>
        </data-in>
    </input-events>
    <action>
        <workflow>
            <app-path>${shop}/recommendation</app-path>
            <configuration>
                <property>
                    <name>day</name>
                    <value>${coord:formatTime(coord:dateOffset(coord:nominalTime(), -1, 'DAY'), 'yyyy-MM-dd')}</value>
                </property>
            </configuration>
        </workflow>
    </action>
</coordinator-app>
