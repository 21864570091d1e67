// Package geojson reads points and regions from GeoJSON (RFC 7946).
//
// It stands apart from package places so that a program which reads no GeoJSON does not link the parser, and the BSON
// library that comes with it.
//
// The text is UTF-8, or UTF-16 with a byte order mark. It holds a FeatureCollection, a Feature or a bare geometry, or
// several of them in a row. A feature's id is the property "id", unless it has one of that name. Heights are ignored.
// A crs member must name longitude and latitude.
package geojson
