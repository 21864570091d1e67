// Package cloud opens Zarr stores in Amazon S3 and its kin, Google Cloud
// Storage and Azure Blob Storage. It stands apart from package zarr so that
// only programs that import it link the cloud SDKs.
//
// A URL names a bucket and a folder or zip archive in it:
//
//	s3://bucket/era5.zarr         ?region= &endpoint= &profile= &use_path_style=
//	gs://bucket/era5.zarr
//	azblob://container/era5.zarr  ?storage_account= &domain= &protocol= &localemu= &cdn=, or a SAS token
//
// Credentials come from where each SDK usually finds them. A public bucket
// needs none: pass [WithAnonymous], or add anonymous=true to the URL's query.
//
// The SDKs, through gocloud.dev/blob, address and sign each request and parse
// listings. Retries, time-outs, ranges and the meaning of a status are those
// of package zarr's HTTP store, and so the same for every service: a missing
// bucket, a denied request and an archived object are errors, never absent keys.
package cloud
