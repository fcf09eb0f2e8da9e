package org.apache.hadoop.util;

/** Has the name of a class in Hadoop's own jars. */
public class PrintJarMainClass {}
