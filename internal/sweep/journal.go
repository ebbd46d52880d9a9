package sweep

import (
	"bytes"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/jsonfloat"
)

// version is that of the journal's records, their keys and the result table's columns.
const version = 1

const (
	journalName = "journal"
	resultsName = "results.csv"
	timingsName = "timings.csv"
)

// The statuses that a job may have besides those of a result.
const (
	Failed  = "failed"
	Pending = "pending"
)

// Answer is what a sweep keeps of a command's JSON, or else its error. A number that does not exist is nil.
type Answer struct {
	Status           string    `json:"status"`
	Method           string    `json:"method,omitempty"`
	Value            *float64  `json:"value,omitempty"`
	Bound            *float64  `json:"bound,omitempty"`
	Gap              *float64  `json:"gap,omitempty"`
	ReachProbability *float64  `json:"reach_probability,omitempty"`
	Seconds          *float64  `json:"seconds,omitempty"`
	Constraints      []Verdict `json:"constraints,omitempty"`
	Notes            []string  `json:"notes,omitempty"`
	Error            string    `json:"error,omitempty"`
	BadInput         bool      `json:"bad_input,omitzero"`
}

// Verdict is how a job's policy stands to one constraint.
type Verdict struct {
	Constraint string   `json:"constraint"`
	Achieved   *float64 `json:"achieved"`
	Met        bool     `json:"met"`
}

// getJSONOptions allows infinite numbers, and writes U+FFFD for the invalid bytes that an error message may quote from a path or a file.
func getJSONOptions() json.Options {
	return json.JoinOptions(jsonfloat.GetOptions(), jsontext.AllowInvalidUTF8(true))
}

func failure(err error) Answer {
	return Answer{Status: Failed, Error: err.Error(), BadInput: errors.Is(err, fault.ErrInput)}
}

// A record is one line of the journal.
type record struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	Answer
}

// answers are by key.
type answers map[string]Answer

func (a answers) of(job Job) Answer {
	if answer, ok := a[job.key]; ok {
		return answer
	}
	return Answer{Status: Pending}
}

// A journal is a folder with one file for each run that answered a job. No file has two writers,
// so shards need no lock, which a cluster's file system may not offer.
type journal struct {
	dir string

	mu   sync.Mutex
	file *os.File
}

// openJournal makes the journal of an output folder, unless the sweep would replace files that are not its own.
func openJournal(out string) (*journal, error) {
	dir := filepath.Join(out, journalName)
	for _, name := range []string{resultsName, timingsName} {
		if _, err := os.Stat(filepath.Join(out, name)); err != nil {
			continue
		}
		if _, err := os.Stat(dir); err != nil {
			return nil, fault.Input("%s has a %s but no journal of a sweep, and it would be lost: give --out another folder", out, name)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fault.Input("cannot use %s as the folder for results: %w", out, err)
	}
	return &journal{dir: dir}, nil
}

func (j *journal) add(key string, answer Answer) error {
	line, err := json.Marshal(record{version, key, answer}, getJSONOptions())
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file == nil {
		name := fmt.Sprintf("%s-%s.jsonl", time.Now().UTC().Format("20060102-150405.000"), rand.Text()[:8])
		if j.file, err = os.OpenFile(filepath.Join(j.dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return err
		}
	}
	_, err = j.file.Write(append(line, '\n'))
	return err
}

// close shows the run's records to other machines.
func (j *journal) close() error {
	if j.file == nil {
		return nil
	}
	return errors.Join(j.file.Sync(), j.file.Close())
}

// read returns each job's first answer or, if it has only failed, its last failure.
func (j *journal) read() (answers, error) {
	entries, err := os.ReadDir(j.dir)
	if err != nil {
		return nil, err
	}
	all := answers{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".jsonl" {
			continue
		}
		if err := all.read(filepath.Join(j.dir, entry.Name())); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (a answers) read(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for line := range bytes.Lines(text) {
		var r record
		err := json.Unmarshal(line, &r, getJSONOptions())
		if r.Version > version {
			return fault.Input("%s is of version %d, and this crlkit reads version %d: use a newer one, or give --out another folder", path, r.Version, version)
		}
		// A line that a crash cut short costs only its own job, which runs again.
		if old, seen := a[r.Key]; err == nil && r.Status != "" && (!seen || old.Status == Failed) {
			a[r.Key] = r.Answer
		}
	}
	return nil
}
