package org.apache.oozie.action.hadoop;

import org.apache.hadoop.mapred.JobConf;

/** What a config-class implements. It is declared here so that such a class loads without Oozie's jars. */
public interface OozieActionConfigurator {
    void configure(JobConf conf) throws OozieActionConfiguratorException;
}
