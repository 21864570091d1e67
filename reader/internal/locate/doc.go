// Package locate turns points and regions into positions on a store's grid. It does no I/O.
//
// For points, [Match] says which columns of their table locate them, and along what. [OnAxis] then finds
// their positions along one dimension, and [Mesh.Nearest] their cells on a grid of 2-D coordinates.
//
// For regions, [FindDegrees] picks the store's latitude and longitude. [Centres] and [Cover] give each
// region's cells on two 1-D axes, and [Mesh.Centres] on 2-D coordinates.
//
// Every error is about the query or its files, and not about the store.
package locate
