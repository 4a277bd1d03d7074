package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// clockTick is the unit of the times in /proc, on every Linux.
const clockTick = 10 * time.Millisecond

type process struct {
	program string
	parent  int
	// cpu includes the children that have ended.
	cpu time.Duration
}

// cpuByProgram is the processor time so far of each program that this one has
// started and is still running, with all that it has started. It needs Linux.
func cpuByProgram() map[string]time.Duration {
	all, spent := processes(), map[string]time.Duration{}
	for _, p := range all {
		top := p
		for top.parent != os.Getpid() && top.parent != 0 {
			top = all[top.parent]
		}
		if top.parent != 0 {
			spent[top.program] += p.cpu
		}
	}
	return spent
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
		for _, field := range fields[11:15] {
			ticks, _ := strconv.Atoi(field)
			p.cpu += time.Duration(ticks) * clockTick
		}
		pid, _ := strconv.Atoi(id)
		all[pid] = p
	}
	return all
}
