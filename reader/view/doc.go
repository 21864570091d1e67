// Package view shows what package reader returns, in a notebook or a file.
//
// [Dataset], [Plan], [Table] and [Grid] give a [View]: HTML with plain text
// beside it. Stored text is escaped, and long results are cut.
//
// [PlotQuery], [Plot] and [PlotGrid] give a [Picture], a PNG. A result that varies
// along one key becomes a line plot, and one that varies along two a map, an
// image or a line for each of a few sites. Axes are labelled from the columns'
// names and attributes, and dates follow their own calendar. North is up, the
// rows of an image count from the top, and missing values leave a blank.
//
// The gophernotes kernel draws a View or a Picture that is a cell's last value.
// This package does not depend on it.
package view
