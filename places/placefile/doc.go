// Package placefile reads points and regions from local files, in whichever format they are.
//
// It stands apart from package places so that only a program that uses it links the readers of Parquet and GeoJSON.
package placefile
