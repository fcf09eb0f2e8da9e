<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="sales" frequency="${coord:days(1)}"
                 start="${firstDay}" end="2030-01-01T00:00Z" timezone="UTC">
  <datasets>
    <dataset name="orders" frequency="${coord:days(1)}" initial-instance="2024-01-01T00:00Z" timezone="UTC">
      <uri-template>${warehouse}/orders/${YEAR}/${MONTH}/${DAY}</uri-template>
    </dataset>
  </datasets>
  <input-events>
    <data-in name="today" dataset="orders">
      <instance>${coord:current(0)}</instance>
    </data-in>
  </input-events>
  <action>
    <workflow>
      <app-path>${nameNode}/apps/sales</app-path>
      <configuration>
        <property>
          <name>input</name>
          <value>${coord:dataIn('today')}</value>
        </property>
      </configuration>
    </workflow>
  </action>
</coordinator-app>
