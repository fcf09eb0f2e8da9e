<datasets>
    <dataset name="sales" frequency="${coord:hours(6)}" initial-instance="${start}" timezone="UTC">
        <uri-template>file://${data}/sales/${YEAR}-${MONTH}-${DAY}/${HOUR}</uri-template>
    </dataset>
    <dataset name="reports" frequency="${coord:days(1)}" initial-instance="${start}" timezone="UTC">
        <uri-template>file://${data}/reports/${YEAR}-${MONTH}-${DAY}</uri-template>
    </dataset>
</datasets>
