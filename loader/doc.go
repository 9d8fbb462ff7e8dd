// Package loader reads users' files: cluster dumps, manifests and runbooks.
//
// [Load] merges files, folders, archives and standard input into one [Snapshot]. It tells layouts, compression
// and text encodings by their content, unpacks nothing to disk, and keeps only the fields that scheduling and
// draining depend on. Environment values, commands, Secrets and ConfigMaps are never kept.
//
// A dump is often less than its cluster. [Snapshot.Coverage] says whether pods are missing, and [Holds] whether
// finding no object of a kind means that there is none.
//
// [ReadManifests] reads what a user wants to apply, and [ReadRunbook] a list of kubectl commands.
// Every error names the file, the place in it and the way out.
package loader
