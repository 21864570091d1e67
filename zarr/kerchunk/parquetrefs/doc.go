// Package parquetrefs decodes the Parquet files of a set of Kerchunk references.
// It stands apart so that only the programs that read such sets link a Parquet reader.
//
// Give [Decode] to reader.WithParquetReferences, or as kerchunk.Options.Parquet.
package parquetrefs
