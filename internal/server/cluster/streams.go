package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// controlStream holds each node's latest report. Its metadata says what the cluster is.
	controlStream = "COPPICE_CLUSTER"

	// controlStreamBytes is ample for the reports of a thousand nodes.
	controlStreamBytes = 16 << 20

	idKey         = "coppice.id"
	partitionsKey = "coppice.partitions"
	// seededKey is set if the first node brought data, which the streams then never held.
	seededKey = "coppice.seeded"
)

// identity is what the first node settled.
type identity struct {
	id         string
	partitions int
	seeded     bool
}

// subject begins with the cluster's id. Only its nodes and admins know that, so no other client can have an answer sent there.
func (c identity) subject(parts ...string) string {
	return "coppice.cluster." + c.id + "." + strings.Join(parts, ".")
}

func streamName(partition int) string { return fmt.Sprintf("COPPICE_PARTITION_%03d", partition) }

func (c identity) streamConfig(partition, replicas int, id string) jetstream.StreamConfig {
	proposals := c.subject("propose", fmt.Sprint(partition))
	return jetstream.StreamConfig{
		Name:        streamName(partition),
		Description: "Orders the writes of some of Coppice's worlds. Coppice trims it.",
		Subjects:    []string{proposals},
		Storage:     jetstream.FileStorage,
		Replicas:    replicas,
		Discard:     jetstream.DiscardNew,
		// Followers hear each message as it commits, and fetch what they miss, so there is no consumer to lose its place.
		AllowDirect: true,
		RePublish:   &jetstream.RePublish{Source: proposals, Destination: c.subject("ordered", fmt.Sprint(partition))},
		DenyDelete:  true,
		Metadata:    map[string]string{idKey: id},
	}
}

// checkStream names the settings under which a stream could lose, change or hide a message.
func checkStream(have, want jetstream.StreamConfig) error {
	var unsafe []string
	for _, setting := range []struct {
		name string
		safe bool
	}{
		{fmt.Sprintf("num_replicas must be %d or more", want.Replicas), have.Replicas >= want.Replicas},
		{"storage must be file", have.Storage == jetstream.FileStorage},
		{"retention must be limits", have.Retention == jetstream.LimitsPolicy},
		{"max_age must be 0", have.MaxAge == 0},
		{"discard must be new under max_msgs or max_bytes", have.Discard == jetstream.DiscardNew || have.MaxMsgs <= 0 && have.MaxBytes <= 0},
		{"max_msgs_per_subject must be unlimited", have.MaxMsgsPerSubject <= 0},
		{"max_msg_size must be unlimited", have.MaxMsgSize <= 0},
		{"no_ack must be off", !have.NoAck},
		{"sealed must be off", !have.Sealed},
		{"deny_purge must be off", !have.DenyPurge},
		{"allow_rollup_hdrs must be off", !have.AllowRollup},
		{"allow_msg_ttl must be off", !have.AllowMsgTTL},
		{"persist_mode must be default", have.PersistMode == jetstream.DefaultPersistMode},
		{"allow_direct must be on", have.AllowDirect},
		{"mirror, sources and subject_transform must be empty", have.Mirror == nil && len(have.Sources) == 0 && have.SubjectTransform == nil},
		{"subjects must be as Coppice made them", slices.Equal(have.Subjects, want.Subjects)},
		{"republish must be as Coppice made it", have.RePublish != nil && *have.RePublish == *want.RePublish},
	} {
		if !setting.safe {
			unsafe = append(unsafe, setting.name)
		}
	}
	if len(unsafe) == 0 {
		return nil
	}
	return fmt.Errorf("the stream %s is unsafe: %s; change that with `nats stream edit`", have.Name, strings.Join(unsafe, ", "))
}
