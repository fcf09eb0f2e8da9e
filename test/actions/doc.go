// Package actions tests each type of Hadoop action through a real server, on the testbed's YARN and on the local runner.
// Its tests have the build tag "hadoop". The run of Apache's examples has the tag "corpus" as well.
package actions
