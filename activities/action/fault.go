package action

import "howdah/internal/job"

// ClusterFailure gives a fault of a cluster Oozie's class and code.
func ClusterFailure(err error) *job.Failure {
	return job.Fail(job.ClassError, codeBadSetting, "%v", err)
}
