// files-go WAY FROM TO [FROM TO...] copies each FROM to its TO in that way.
// files-go count FILE TIMES adds 1 to the number in FILE that many times, under flock.
package main

import (
	"io"
	"os"
	"strconv"
	"syscall"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

var ways = map[string]func(string, string){
	"ReadFile": func(from, to string) {
		check(os.WriteFile(to, must(os.ReadFile(from)), 0o666))
	},
	"Copy": func(from, to string) {
		source, target := must(os.Open(from)), must(os.Create(to))
		must(io.Copy(target, source))
		check(source.Close())
		check(target.Close())
	},
	"count": func(name, times string) {
		for left := must(strconv.Atoi(times)); left > 0; left-- {
			file := must(os.OpenFile(name, os.O_RDWR, 0))
			check(syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
			number := must(strconv.Atoi(string(must(io.ReadAll(file)))))
			must(file.WriteAt([]byte(strconv.Itoa(number+1)), 0))
			check(file.Close())
		}
	},
}

func main() {
	for i := 2; i < len(os.Args); i += 2 {
		ways[os.Args[1]](os.Args[i], os.Args[i+1])
	}
}
