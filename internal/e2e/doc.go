// Package e2e tests Patrol and the console as people use them: the real command, on Docker, in Chromium.
package e2e
