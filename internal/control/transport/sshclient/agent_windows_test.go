package sshclient

import (
	"crypto/ed25519"
	"errors"
	"os"
	"testing"

	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/sys/windows"
)

func TestAgentOnNamedPipe(t *testing.T) {
	const name = `\\.\pipe\pinch-test-agent`
	pipe, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(name), windows.PIPE_ACCESS_DUPLEX, windows.PIPE_TYPE_BYTE, 1, 4096, 4096, 0, nil)
	held := agent.NewKeyring()
	if err := errors.Join(err, held.Add(agent.AddedKey{PrivateKey: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))})); err != nil {
		t.Fatal(err)
	}
	server := os.NewFile(uintptr(pipe), name)
	go func() {
		_ = windows.ConnectNamedPipe(pipe, nil) // It fails if the client was first.
		_ = agent.ServeAgent(held, server)
	}()
	var keys keyring
	defer keys.close()
	found := keys.fromAgent(name)
	if found.err != nil || len(found.signers) != 1 {
		t.Fatalf("the agent gave %d keys, %v", len(found.signers), found.err)
	}
	signature, err := found.signers[0].Sign(nil, []byte("text"))
	if err != nil || found.signers[0].PublicKey().Verify([]byte("text"), signature) != nil {
		t.Errorf("the agent did not sign: %v", err)
	}
}
