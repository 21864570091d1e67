// Package buckets is the commands' only way to the cloud SDKs, which the build tag nocloud leaves out.
package buckets
