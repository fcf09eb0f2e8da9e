// Package clients tests that Oozie's own clients work against Howdah. Its tests need the testbed, and the build tag "hadoop".
package clients
