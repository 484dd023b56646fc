// Checks that an evidence bundle is intact, using the code of Go's checksum database and none of briefed's code.
// docs/evidence.md describes the files. signatures.sh then checks who signed the manifests and waivers.
//
//	auditor BUNDLE LEDGER_KEY_FILE [HELD_CHECKPOINT...]
package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

var bundle fs.FS
var key note.Verifier

// The SHA-256 of each file that is in the bundle, by path.
var hashes = map[string]string{}

// The files under manifests/ and waivers/ that an entry accounts for.
var recorded = map[string]bool{}

// The texts that bundle.json gives only by their hashes, such as personal ones.
var withheld = map[string]bool{}

// The statements of the log's waivers, by their hashes.
var waivers = map[string]statement{}

// For a session whose findings were all waived when it was pruned: the hashes of those waivers, by "SESSION HASH" for each.
var prunedUnder = map[string][]string{}

// The project of each session, from the first entry that names one.
var projects = map[string]string{}

type statement struct {
	Project, Reason, At, Until string
	Accepts                    []struct {
		Session, Gap, Path, Sha256 string
		Times                      []string
	}
}

// A violation or a gap that verdicts.json calls waived. Only a gap has a Kind.
type waivedFinding struct {
	SessionId, Kind, Path, Sha256, SourceSha256, At string
	Waiver                                          struct{ Sha256, Reason, At, Until string }
}

// At is an entry's index in inclusion.jsonl, and the older size in consistency.jsonl.
type proof struct {
	At     int64
	Hashes []tlog.Hash
}

func main() {
	require(len(os.Args) >= 3, "usage: auditor BUNDLE LEDGER_KEY_FILE [HELD_CHECKPOINT...]")
	bundle = os.DirFS(os.Args[1])
	key = must(note.NewVerifier(strings.TrimSpace(readAuditorFile(os.Args[2]))))

	checkFiles()
	for _, text := range parse[struct{ Withheld []struct{ Sha256 string } }]([]byte(read("bundle.json"))).Withheld {
		withheld[text.Sha256] = true
	}
	size, root := checkpoint(read("checkpoint"))
	count := checkEntries(size, root)
	checkWaived()
	for _, path := range os.Args[3:] {
		checkExtends(readAuditorFile(path), size, root)
	}
	fmt.Printf("The bundle is intact: %d of the log's %d entries.\n", count, size)
}

// checkFiles checks that the folder holds exactly the files that the ledger's key signed, and that each text is named
// after its hash.
func checkFiles() {
	must(0, fs.WalkDir(bundle, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		require(entry.Type().IsRegular(), "%q is not a regular file", path)
		file, hash := must(bundle.Open(path)), sha256.New()
		must(io.Copy(hash, file))
		hashes[path] = fmt.Sprintf("%x", hash.Sum(nil))
		require(!strings.HasPrefix(path, "texts/") || path == "texts/"+hashes[path], "%q has another hash", path)
		return file.Close()
	}))
	seal := open(read("SHA256SUMS.note"))
	require(seal == key.Name()+"/bundle/v1\n"+hashes["SHA256SUMS"]+"\n", "SHA256SUMS is not the signed list")
	require(strings.Count(read("SHA256SUMS.note"), "\n") == 4, "SHA256SUMS.note has another line")

	listed := map[string]bool{"SHA256SUMS": true, "SHA256SUMS.note": true}
	for list := lines("SHA256SUMS"); next(list); {
		hash, path, _ := strings.Cut(list.Text(), "  ")
		require(hashes[path] == hash, "%q was altered or removed", path)
		listed[path] = true
	}
	for path := range hashes {
		require(listed[path], "%q was added", path)
	}
}

// checkEntries checks that each entry is in the log and appears only once. It returns the number of entries.
func checkEntries(size int64, root tlog.Hash) int {
	entries, proofs, seen := lines("entries.jsonl"), lines("inclusion.jsonl"), map[int64]bool{}
	for next(entries) {
		require(next(proofs), "an entry has no proof")
		p := parse[proof](proofs.Bytes())
		err := tlog.CheckRecord(p.Hashes, size, root, p.At, tlog.RecordHash(entries.Bytes()))
		require(err == nil && !seen[p.At], "entry %d is repeated, or not proven to be in the log", p.At)
		seen[p.At] = true
		checkReferences(p.At, entries.Bytes())
		collectWaivers(p.At, entries.Bytes())
	}
	require(!next(proofs), "a proof has no entry")
	for path := range hashes {
		isSigned := strings.HasPrefix(path, "manifests/") || strings.HasPrefix(path, "waivers/")
		require(recorded[path] || !isSigned, "no entry names %q", path)
	}
	return len(seen)
}

// checkReferences checks that each text and manifest that an entry refers to is present, or is listed as withheld.
func checkReferences(index int64, leaf []byte) {
	type named struct{ Sha256, SourceSha256 string }
	entry := parse[struct {
		Source      struct{ Without []string } // Texts that never reached the ledger.
		Observation struct {
			named
			Kind, At, Scope, Project, Signature, HomeSha256 string
			Sources                                         []string
			Files, Definitions                              []named
			TextInfo                                        []struct{ Redacted string }
		}
	}](leaf)
	o := entry.Observation
	if o.Kind == "waiver" { // It holds its texts itself.
		return
	}
	texts := append(o.Sources, o.Signature, o.HomeSha256)
	for _, info := range o.TextInfo {
		texts = append(texts, info.Redacted)
	}
	for _, each := range append(append(o.Files, o.Definitions...), o.named) {
		texts = append(texts, each.Sha256, each.SourceSha256)
	}
	for _, text := range texts {
		mayBeAbsent := text == "" || withheld[text] || strings.Contains(strings.Join(entry.Source.Without, " "), text)
		require(mayBeAbsent || hashes["texts/"+text] != "", "the text %q of entry %d was removed", text, index)
	}
	if o.Kind != "manifest" {
		return
	}
	// The files that signatures.sh reads must be those that the log recorded.
	folder := fmt.Sprintf("manifests/%d/", index)
	for name, hash := range map[string]string{
		"briefed.lock":     hashes["texts/"+o.Sha256],
		"briefed.lock.sig": hashes["texts/"+o.Signature],
		"namespace":        sum(namespace(o.Scope, o.Project) + "\n"),
		"seen":             sum(o.At + "\n"),
	} {
		require(hashes[folder+name] == hash, "%s is not what the log recorded", folder+name)
		recorded[folder+name] = true
	}
}

// collectWaivers notes what an entry says about waivers, and checks the files of one.
func collectWaivers(index int64, leaf []byte) {
	entry := parse[struct {
		ReceivedAt  string
		Observation struct {
			Kind, Session, Project, Statement, SignatureText string
			Audited                                          struct {
				Violations, Gaps int
				Waivers          []string
			}
		}
	}](leaf)
	o := entry.Observation
	if (o.Kind == "place" || o.Kind == "pruned") && projects[o.Session] == "" {
		projects[o.Session] = o.Project
	}
	for _, hash := range o.Audited.Waivers {
		if o.Audited.Violations+o.Audited.Gaps == 0 {
			prunedUnder[o.Session+" "+hash] = o.Audited.Waivers
		}
	}
	if o.Kind != "waiver" {
		return
	}
	waiver := parse[statement]([]byte(o.Statement))
	waivers[sum(o.Statement)] = waiver
	scope := "project"
	if waiver.Project == "" {
		scope = "managed"
	}
	folder := fmt.Sprintf("waivers/%d/", index)
	for name, text := range map[string]string{
		"waiver.json":     o.Statement,
		"waiver.json.sig": o.SignatureText,
		"namespace":       strings.Replace(namespace(scope, waiver.Project), "briefed:", "briefed-waiver:", 1) + "\n",
		"seen":            entry.ReceivedAt + "\n",
	} {
		require(hashes[folder+name] == sum(text), "%s is not what the log recorded", folder+name)
		recorded[folder+name] = true
	}
}

// checkWaived checks that a waiver in the log accepts each finding that verdicts.json calls waived.
func checkWaived() {
	text := read("verdicts.json")
	verdicts := parse[struct{ Waived, WaivedGaps []waivedFinding }]([]byte(text))
	exportedAt := parse[struct{ ExportedAt string }]([]byte(read("bundle.json"))).ExportedAt
	// signatures.sh checks the signer of each waiver whose hash it finds in the text of the verdicts.
	checked := map[string]bool{}
	for hash := range waivers {
		checked[hash] = strings.Contains(text, hash)
	}
	for _, finding := range append(verdicts.Waived, verdicts.WaivedGaps...) {
		cited := finding.Waiver
		waiver := waivers[cited.Sha256]
		require(checked[cited.Sha256], "the waiver %q is not in the log", cited.Sha256)
		isQuoted := cited.Reason == waiver.Reason && cited.At == waiver.At && cited.Until == waiver.Until
		require(isQuoted, "the verdicts misquote the waiver %s", cited.Sha256)
		require(waiver.Until == "" || waiver.Until > exportedAt, "the waiver %s expired before the export", cited.Sha256)
		require(waiver.Project == projects[finding.SessionId], "the waiver %s is for another project", cited.Sha256)
		if accept(waiver, finding) {
			continue
		}
		earlier := prunedUnder[finding.SessionId+" "+cited.Sha256]
		require(finding.Kind == "pruned" && earlier != nil, "the waiver %s does not cover %q in session %q",
			cited.Sha256, finding.Kind+finding.Path, finding.SessionId)
		for _, hash := range earlier {
			require(checked[hash], "the waiver %q is not in the log", hash)
		}
	}
}

// accept reports whether the waiver lists the finding. Each listed time accepts one finding, and is then used up.
func accept(waiver statement, finding waivedFinding) bool {
	text := finding.Sha256
	if text == "" {
		text = finding.SourceSha256
	}
	// A waiver gives a path from the session's checkout or home folder, and none for a gap outside the sessions.
	path := "/" + strings.ReplaceAll(finding.Path, `\`, "/")
	for _, listed := range waiver.Accepts {
		name := strings.TrimLeft(strings.TrimPrefix(strings.ReplaceAll(listed.Path, `\`, "/"), "~/"), "/")
		isPath := strings.HasSuffix(path, "/"+name) || listed.Session == "-"
		if listed.Session != finding.SessionId || listed.Gap != finding.Kind || listed.Sha256 != text || !isPath {
			continue
		}
		for i, time := range listed.Times {
			if time != "" && time == finding.At {
				listed.Times[i] = ""
				return true
			}
		}
	}
	return false
}

// namespace returns what a manifest's signature is made for. A project without a remote is identified by its folder.
func namespace(scope, project string) string {
	switch {
	case scope != "project" || project == "":
		return "briefed:" + scope
	case strings.IndexAny(project, `/\`) == 0 || strings.Index(strings.ReplaceAll(project, `\`, "/"), ":/") == 1:
		return "briefed:local/" + sum(project)[:16]
	}
	return "briefed:" + project
}

// checkExtends checks that the log starts with the entries of a checkpoint that was kept elsewhere.
func checkExtends(held string, size int64, root tlog.Hash) {
	oldSize, oldRoot := checkpoint(held)
	var path []tlog.Hash
	for proofs := lines("consistency.jsonl"); next(proofs); {
		if p := parse[proof](proofs.Bytes()); p.At == oldSize {
			path = p.Hashes
		}
	}
	require(tlog.CheckTree(path, size, root, oldSize, oldRoot) == nil, "the log does not extend the held checkpoint")
}

func checkpoint(signed string) (size int64, root tlog.Hash) {
	var origin, encoded string
	must(fmt.Sscanf(open(signed), "%s\n%d\n%s\n", &origin, &size, &encoded))
	require(origin == key.Name(), "the checkpoint belongs to another log")
	return size, must(tlog.ParseHash(encoded))
}

func open(signed string) string { return must(note.Open([]byte(signed), note.VerifierList(key))).Text }
func read(path string) string   { return string(must(fs.ReadFile(bundle, path))) }
func sum(text string) string    { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// readAuditorFile reads one of the auditor's own files, to which an editor may have added a byte-order mark or CRLF.
func readAuditorFile(path string) string {
	text := bytes.Trim(must(os.ReadFile(path)), "\uFEFF \r\n")
	return strings.ReplaceAll(string(text), "\r\n", "\n") + "\n"
}

func lines(path string) *bufio.Scanner {
	scanner := bufio.NewScanner(must(bundle.Open(path)))
	scanner.Buffer(nil, 64<<20)
	return scanner
}

func next(scanner *bufio.Scanner) bool { return must(scanner.Scan(), scanner.Err()) }

func parse[T any](line []byte) (value T) {
	must(0, json.Unmarshal(line, &value))
	return value
}

func must[T any](value T, err error) T {
	require(err == nil, "%v", err)
	return value
}

func require(holds bool, format string, values ...any) {
	if !holds {
		fmt.Fprintf(os.Stderr, "FAILED: "+format+"\n", values...)
		os.Exit(1)
	}
}
