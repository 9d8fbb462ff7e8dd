// Dist finishes one folder of "make dist": it adds the licence notices, packs the folder into an archive beside it,
// and prints the archive's checksum as sha256sum does. Standard input has a line "NAME FOLDER" for each module.
package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: dist FOLDER < MODULES")
	}
	if err := run(filepath.Clean(os.Args[1]), os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(folder string, modules io.Reader, checksums io.Writer) error {
	notices, err := noticesOf(modules)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, "THIRD-PARTY-NOTICES.txt"), notices, 0o644); err != nil {
		return err
	}
	members, err := membersOf(folder)
	if err != nil {
		return err
	}
	path, write := folder+".tar.gz", writeTarGz
	if strings.Contains(filepath.Base(folder), "-windows-") {
		path, write = folder+".zip", writeZip
	}
	var archive bytes.Buffer
	if err := write(&archive, members); err != nil {
		return err
	}
	if err := os.WriteFile(path, archive.Bytes(), 0o644); err != nil {
		return err
	}
	_, err = fmt.Fprintf(checksums, "%x  %s\n", sha256.Sum256(archive.Bytes()), filepath.Base(path))
	return err
}
