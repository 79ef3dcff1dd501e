package main

import "github.com/coppice/coppice/internal/wire/codec"

// usualRounds is how many values a median is taken of.
const usualRounds = 3

// parts lists what the benchmark is made of. builds are this one and, if there is one, the released.
func (b *bench) parts(builds []*bench) []part {
	beside := func(name, measure string, run func(*bench) error) part {
		p := part{name: name, least: 1, most: b.either(1, usualRounds), onRequest: len(builds) == 1}
		for _, build := range builds {
			p.trials = append(p.trials, trialOf(func() error { return run(build) }, build.name+"_"+measure))
		}
		return p
	}
	memory := trialOf(b.memory, "memory_10000_worlds_in_use_mib", "memory_world_in_use_bytes", "memory_idle_world_bytes")
	return []part{
		{name: "history", least: 1, most: 1, trials: b.histories()},
		{name: "latency", least: usualRounds, most: usualRounds, trials: []trial{
			trialOf(b.coppiceLatency, "coppice_latency_p99_ms", "regrow_1000000_s", "load_100000_changes_ms"),
			trialOf(b.postgresLatency, "postgres_latency_p99_ms"),
		}},
		{name: "memory", least: 1, most: 1, trials: []trial{memory}},
		{name: "rates", least: 1, most: usualRounds, trials: b.rates()},
		{name: "fleet", least: 1, most: usualRounds, trials: []trial{
			trialOf(b.coppiceFleet, "coppice_fleet_per_s"),
			trialOf(b.postgresFleet, "postgres_fleet_per_s"),
		}},
		{name: "watchers", least: 1, most: usualRounds, trials: []trial{b.watchers(0), b.watchers(500)}},
		beside("moment", "moment_ms", (*bench).moment),
		beside("removals", "bytes_per_removal", (*bench).removals),
		beside("delay", "delay_p50_ms", (*bench).delay),
		beside("cluster", "cluster_per_s", (*bench).clusterRate),
		{name: "batched", least: 1, most: 1, onRequest: true, trials: []trial{b.batchedAlone()}},
	}
}

// batchedEvents is how long a batched play is.
func (b *bench) batchedEvents() int { return b.either(640_000, 1_920_000) }

func (b *bench) rates() []trial {
	many := b.batchedEvents()
	few := b.either(51_200, 153_600)
	ours := func(worlds int, format codec.Format, args ...string) func() (*coppice, error) {
		return func() (*coppice, error) { return b.startCoppice(worlds, format, args...) }
	}
	allRegrowing := func() (*coppice, error) {
		b.regrowAfter = bushRegrowth
		defer func() { b.regrowAfter = 0 }()
		return b.startPlain()
	}
	replay := sequel[*coppice]{"coppice_replay_per_s", b.replay}
	var size []sequel[*postgres]
	if b.quick { // Its long history would take a minute or two, and its rows are no smaller then.
		size = append(size, b.postgresBytes())
	}
	return []trial{
		rate(b, "coppice_batched_per_s", b.startPlain, batched, many, replay),
		rate(b, "postgres_batched_per_s", b.startPostgres, batched, many, size...),
		rate(b, "coppice_json_per_s", ours(16, codec.JSON), batched, many),
		rate(b, "redis_packed_per_s", b.redis(true), batched, many),
		rate(b, "coppice_feed_on_per_s", ours(16, codec.Protobuf, "--feed"), batched, many),
		rate(b, "redis_batched_per_s", b.redis(false), batched, many),
		rate(b, "coppice_single_per_s", b.startPlain, single, few),
		rate(b, "postgres_single_per_s", b.startPostgres, single, few),
		rate(b, "coppice_1000_worlds_per_s", ours(1000, codec.Protobuf), manyWorlds, many),
		rate(b, "coppice_all_regrowing_per_s", allRegrowing, batched, many),
	}
}

func (b *bench) histories() []trial {
	trials := []trial{trialOf(b.history,
		"long_history_per_s", "short_history_per_s", "restart_long_history_s", "restart_short_history_s",
		"coppice_bytes_per_event",
	)}
	if b.quick {
		return trials
	}
	return append(trials, rate(b, "postgres_long_history_per_s", b.startPostgres, batched, diskEvents, b.postgresBytes()))
}

func (b *bench) postgresBytes() sequel[*postgres] {
	return sequel[*postgres]{"postgres_bytes_per_event", b.postgresSize}
}

// batchedAlone is one run of the headline rate without the peers, to compare two builds of ingest.
func (b *bench) batchedAlone() trial {
	alone := rate(b, "coppice_batched_per_s", b.startPlain, batched, b.batchedEvents())
	alone.measures = nil // Whoever asks for the measure gets it from the rates.
	return alone
}
