package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of the times in /proc, on every Linux.
const clockTick = 10 * time.Millisecond

type process struct {
	program string
	parent  int
	// ended is the processor time of its children that have ended.
	own, ended time.Duration
}

// cpuByProgram is the processor time so far of each program that this one has started and is still
// running, with all that it has started. The callers are this program, and those that have ended. It needs Linux.
func cpuByProgram() map[string]time.Duration {
	all, spent := processes(), map[string]time.Duration{}
	spent["callers"] = all[os.Getpid()].own + all[os.Getpid()].ended
	for _, p := range all {
		top := p
		for top.parent != os.Getpid() && top.parent != 0 {
			top = all[top.parent]
		}
		if top.parent != 0 {
			spent[top.program] += p.own + p.ended
		}
	}
	return spent
}

// costed runs Pabal's side of a scenario, and notes where the processor time of one of its messages went.
func (r *rig) costed(count int, send func() error) func() error {
	return func() error {
		before, began := cpuByProgram(), time.Now()
		err := send()
		spent, idle := cpuByProgram(), time.Since(began)*time.Duration(runtime.NumCPU())
		r.notes += " µs a message:"
		for _, program := range slices.Sorted(maps.Keys(spent)) {
			took := spent[program] - before[program]
			r.notes, idle = r.notes+fmt.Sprintf(" %s %d,", program, took.Microseconds()/int64(count)), idle-took
		}
		r.notes += fmt.Sprintf(" idle %d.", max(0, idle.Microseconds()/int64(count)))
		return err
	}
}

func processes() map[int]process {
	all := map[int]process{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // The pattern is well formed.
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue // It has ended.
		}
		id, rest, _ := strings.Cut(string(stat), " (")
		end := strings.LastIndex(rest, ") ")
		// After the name come the state, the parent, and from the twelfth on the four times.
		fields, p := strings.Fields(rest[end+2:]), process{program: rest[:end]}
		p.parent, _ = strconv.Atoi(fields[1])
		spent := func(field int) time.Duration {
			ticks, _ := strconv.Atoi(fields[field])
			return time.Duration(ticks) * clockTick
		}
		p.own, p.ended = spent(11)+spent(12), spent(13)+spent(14)
		pid, _ := strconv.Atoi(id)
		if line, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "cmdline")); strings.HasSuffix(string(line), "\x00"+receiverCommand+"\x00") {
			p.program = receiverCommand
		}
		all[pid] = p
	}
	return all
}
