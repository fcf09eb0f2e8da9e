package worker

import (
	"howdah/internal/app"
	"howdah/worker/settings"
)

// ClusterSite reaches this machine's files and the clusters', for a command that works without a server.
func ClusterSite(s settings.Settings) (*app.Site, error) {
	site, err := OfflineSite(s)
	if err == nil {
		_, err = addClusters(site, s)
	}
	return site, err
}
