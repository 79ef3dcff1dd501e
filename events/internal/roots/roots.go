// Package roots names the messages from which the C++ and C# clients' types are generated. They are the requests and
// answers of a shard's verbs, and all that they hold comes along.
package roots

var (
	// Public are those that a game handles itself.
	Public = []string{"Batch", "Receipt", "Error", "StateRequest", "State", "InstanceKey"}
	// Internal are those that only the client does. What only they lead to is kept out of its API.
	Internal = []string{
		"Failure", "ReadRequest", "History", "StageRequest", "Staged", "ShardsRequest", "ShardList", "RenewRequest",
		"Renewed",
	}
)
