package key

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"golang.org/x/crypto/ssh"

	"dent8/internal/errcode"
	"dent8/internal/testrepo"
)

// newKeysInBothFormats returns an OpenPGP key and an SSH key.
func newKeysInBothFormats(t testing.TB) []*Key {
	block, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	testrepo.RequireNoError(t, err)
	k, err := parseKeyFile(pem.EncodeToMemory(block), "test", Options{})
	testrepo.RequireNoError(t, err)
	return []*Key{generateKey(t), k}
}

func encodeWire(kind string, blob []byte) string {
	return kind + " " + base64.StdEncoding.EncodeToString(blob)
}

func decodeWire(wire string) (kind string, blob []byte) {
	kind, encoded, _ := strings.Cut(wire, " ")
	blob, _ = base64.StdEncoding.DecodeString(encoded)
	return kind, blob
}

// newRSAWireKeys returns a key of the given size in both formats. It has no known private key.
func newRSAWireKeys(t testing.TB, bits uint, exponent int) []string {
	n := new(big.Int).Lsh(big.NewInt(1), bits-1)
	key := &rsa.PublicKey{N: n.SetBit(n, 0, 1), E: exponent}
	var body bytes.Buffer
	testrepo.RequireNoError(t, packet.NewRSAPublicKey(time.Unix(0, 0), key).SerializeForHash(&body))
	asSSH, err := ssh.NewPublicKey(key)
	testrepo.RequireNoError(t, err)
	return []string{encodeWire(pgpKind, body.Bytes()[3:]), encodeWire(asSSH.Type(), asSSH.Marshal())}
}

func TestParsePublicRequiresCanonicalEncoding(t *testing.T) {
	valid := slices.Concat(newRSAWireKeys(t, minRSABits, 65537), newRSAWireKeys(t, maxRSABits, 65537))
	for _, k := range newKeysInBothFormats(t) {
		valid = append(valid, k.Public().String())
	}
	// The same RSA number, with its length overstated by one bit.
	_, padded := decodeWire(newRSAWireKeys(t, minRSABits+1, 65537)[0])
	padded[7]++
	invalid := []string{"", " ", pgpKind, pgpKind + " ", encodeWire(pgpKind, padded)}
	for _, s := range valid {
		if _, err := ParsePublic(s); err != nil {
			t.Errorf("%s: %v", s, err)
		}
		kind, blob := decodeWire(s)
		invalid = append(invalid, s+"\n", s+" comment", s+"=", " "+s, s[:20]+"\n"+s[20:],
			encodeWire(strings.ToUpper(kind), blob), encodeWire("ssh-dss", blob), encodeWire(kind, append(blob, 0)),
			encodeWire(kind, blob[:len(blob)-1]), encodeWire(kind, append([]byte{6}, blob[1:]...)))
	}
	for _, s := range invalid {
		if _, err := ParsePublic(s); !errcode.Is(err, errcode.IdentityRejected) {
			t.Errorf("%q gave %v", s, err)
		}
	}
}

func TestParsePublicRejectsWeakKeys(t *testing.T) {
	weak := slices.Concat(
		newRSAWireKeys(t, minRSABits-1, 65537),
		newRSAWireKeys(t, maxRSABits+1, 65537),
		newRSAWireKeys(t, 60000, 65537),
		newRSAWireKeys(t, 2048, 1),
	)
	ones := strings.Repeat("ff", 30)
	for _, point := range []string{
		strings.Repeat("00", 32), "01" + strings.Repeat("00", 31), "ec" + ones + "7f", "ee" + ones + "ff",
		"c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa",
		"26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
	} {
		for _, k := range newKeysInBothFormats(t) {
			kind, blob := decodeWire(k.Public().String())
			_, err := hex.Decode(blob[len(blob)-32:], []byte(point))
			testrepo.RequireNoError(t, err)
			weak = append(weak, encodeWire(kind, blob))
		}
	}
	for _, s := range weak {
		if _, err := ParsePublic(s); err == nil {
			t.Errorf("accepted %.80s", s)
		}
	}
}

func TestVerifyRejectsModifiedSignatures(t *testing.T) {
	keys := newKeysInBothFormats(t)
	for i, k := range keys {
		valid := signAndVerify(t, k)
		invalid := []string{
			"", "junk\n" + valid, valid + "junk", valid + valid, strings.Repeat(valid, 100),
			signAndVerify(t, keys[1-i]), signAndVerify(t, generateKey(t)),
		}
		for at := range valid {
			invalid = append(invalid, valid[:at]+string([]byte{valid[at] ^ 1})+valid[at+1:])
		}
		binary, _ := k.Public().signatureFormat().decodeArmor(valid)
		for _, tail := range [][]byte{{0}, binary} {
			invalid = append(invalid, k.Public().signatureFormat().encodeArmor(slices.Concat(binary, tail)))
		}
		for _, signature := range invalid {
			if k.Public().Verify([]byte(commit), signature) == nil {
				t.Errorf("accepted %q", signature)
			}
		}
	}
}

func TestVerifyChecksTypeAndHashButNotTime(t *testing.T) {
	k := generateKey(t)
	private := k.signer.(*pgpSigner).private
	for name, c := range map[string]struct {
		change func(*packet.Signature)
		valid  bool
	}{
		"expired, and older than its key": {
			change: func(s *packet.Signature) {
				s.CreationTime = time.Unix(1, 0)
				s.SigLifetimeSecs = new(uint32(1))
			},
			valid: true,
		},
		"from the future": {change: func(s *packet.Signature) { s.CreationTime = time.Unix(1<<32-1, 0) }, valid: true},
		"SHA-224":         {change: func(s *packet.Signature) { s.Hash = crypto.SHA224 }},
		"of text":         {change: func(s *packet.Signature) { s.SigType = packet.SigTypeText }},
		"of a user id":    {change: func(s *packet.Signature) { s.SigType = packet.SigTypePositiveCert }},
	} {
		sig := packet.Signature{PubKeyAlgo: private.PubKeyAlgo, Hash: crypto.SHA256, CreationTime: time.Now()}
		c.change(&sig)
		hash := sig.Hash.New()
		hash.Write([]byte(commit))
		var out bytes.Buffer
		testrepo.RequireNoError(t, sig.Sign(hash, private, nil))
		testrepo.RequireNoError(t, sig.Serialize(&out))
		if err := k.Public().Verify([]byte(commit), pgpFormat.encodeArmor(out.Bytes())); (err == nil) != c.valid {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestParseFingerprint(t *testing.T) {
	keys := newKeysInBothFormats(t)
	pgp := keys[0].Public().Fingerprint()
	sha := keys[1].Public().Fingerprint()
	for input, expected := range map[string]string{
		pgp: pgp, "0x" + strings.ToLower(pgp): pgp, " " + pgp[:4] + " " + pgp[4:20] + "  " + pgp[20:] + "\n": pgp,
		sha: sha, "sha256:" + sha[7:] + "=": sha,
		"": "", pgp[24:]: "", pgp + "00": "", "G" + pgp[1:]: "", sha[:40]: "", sha[7:]: "",
	} {
		got, err := ParseFingerprint(input)
		if got != expected || errcode.Is(err, errcode.InvalidArgument) != (expected == "") {
			t.Errorf("%q gave %q, %v", input, got, err)
		}
	}
}

// The fuzzers change the bytes under the base64 too, where the parsers are.
func FuzzParsePublic(f *testing.F) {
	curve, err := ecdsa.GenerateKey(elliptic.P256(), nil)
	testrepo.RequireNoError(f, err)
	point, err := curve.PublicKey.Bytes()
	testrepo.RequireNoError(f, err)
	f.Add(pgpKind, append([]byte("\x04\x00\x00\x00\x00\x13\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x02\x03"), point...))
	signatures := map[armorFormat]string{}
	seeds := newRSAWireKeys(f, minRSABits, 65537)
	for _, k := range newKeysInBothFormats(f) {
		seeds = append(seeds, k.Public().String())
		signatures[k.Public().signatureFormat()] = signAndVerify(f, k)
	}
	for _, s := range seeds {
		kind, blob := decodeWire(s)
		f.Add(kind, blob)
	}
	f.Fuzz(func(t *testing.T, kind string, blob []byte) {
		for _, s := range []string{kind, encodeWire(kind, blob)} {
			public, err := ParsePublic(s)
			if err != nil {
				continue
			}
			fingerprint, _ := ParseFingerprint(public.Fingerprint())
			if public.String() != s || fingerprint != public.Fingerprint() {
				t.Fatalf("%q reads back as %q, %s", s, public, fingerprint)
			}
			if public.Verify([]byte("never signed"), signatures[public.signatureFormat()]) == nil {
				t.Fatalf("%q verifies anything", s)
			}
		}
	})
}

func FuzzVerify(f *testing.F) {
	keys := newKeysInBothFormats(f)
	for _, k := range keys {
		armored := signAndVerify(f, k)
		binary, _ := k.Public().signatureFormat().decodeArmor(armored)
		f.Add([]byte(armored))
		f.Add(binary)
	}
	f.Fuzz(func(t *testing.T, signature []byte) {
		for _, k := range keys {
			for _, armored := range []string{string(signature), k.Public().signatureFormat().encodeArmor(signature)} {
				if k.Public().Verify([]byte("never signed"), armored) == nil {
					t.Fatalf("accepted %q", armored)
				}
			}
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	for _, k := range newKeysInBothFormats(b) {
		signature := signAndVerify(b, k)
		b.Run(string(k.Public().signatureFormat()), func(b *testing.B) {
			for b.Loop() {
				testrepo.RequireNoError(b, k.Public().Verify([]byte(commit), signature))
			}
		})
	}
	public, private, _ := ed25519.GenerateKey(nil)
	signature := ed25519.Sign(private, []byte(commit))
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			ed25519.Verify(public, []byte(commit), signature)
		}
	})
}
