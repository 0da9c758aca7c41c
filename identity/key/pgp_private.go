package key

import (
	"bytes"
	"cmp"
	"crypto"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/ProtonMail/go-crypto/openpgp/s2k"

	"dent8/internal/safetext"
)

// creationTimeOffset is subtracted from the creation time of a new key. gpg rejects a key created in the future, and
// the offset covers a clock that is set to the wrong time zone.
const creationTimeOffset = 48 * time.Hour

// newPGPConfig selects algorithms that gpg 2.2 supports. It disables the library's salt notation, which would enlarge
// every commit.
func newPGPConfig() *packet.Config {
	return &packet.Config{
		Algorithm:                             packet.PubKeyAlgoEdDSA,
		DefaultCipher:                         packet.CipherAES256,
		S2KConfig:                             &s2k.Config{S2KCount: 65011712}, // the maximum in the format
		NonDeterministicSignaturesViaNotation: new(false),
	}
}

// Generate returns a new OpenPGP Ed25519 key that can only sign and never expires.
func Generate(userID string) (*Key, error) {
	created := time.Now().Add(-creationTimeOffset)
	config := newPGPConfig()
	config.Time = func() time.Time { return created }
	entity, err := openpgp.NewEntity("dent8", "", "", config)
	if err != nil {
		return nil, err
	}
	entity.Subkeys = nil

	// NewEntity takes the name and the address separately, and rejects brackets in both, so set the user ID here.
	self := entity.PrimaryIdentity()
	self.UserId.Id = cmp.Or(safetext.EscapeLine(strings.TrimSpace(userID)), self.UserId.Id)
	err = self.SelfSignature.SignUserId(self.UserId.Id, entity.PrimaryKey, entity.PrivateKey, config)
	if err != nil {
		return nil, err
	}

	k, err := newPGPKey(entity, entity.PrimaryKey, entity.PrivateKey, "", Options{})
	if err != nil {
		return nil, err
	}
	k.encodeFile = func(passphrase []byte) (string, bool, error) {
		return encodePrivateKey(entity, passphrase, config)
	}
	return k, nil
}

// encodePrivateKey returns the armored private key of entity, encrypted unless passphrase is empty.
func encodePrivateKey(entity *openpgp.Entity, passphrase []byte, config *packet.Config) (string, bool, error) {
	// Encryption erases the secret, which the caller still needs for signing, so encrypt a copy.
	stored := *entity
	private := *entity.PrivateKey
	stored.PrivateKey = &private
	if len(passphrase) > 0 {
		if err := private.EncryptWithConfig(passphrase, config); err != nil {
			return "", false, err
		}
	}

	headers := map[string]string{"Comment": privateKeyComment}
	content, err := armorKey(openpgp.PrivateKeyType, headers, func(w io.Writer) error {
		return stored.SerializePrivateWithoutSigning(w, config)
	})
	return content, private.Encrypted, err
}

func armorKey(blockType string, headers map[string]string, serialize func(io.Writer) error) (string, error) {
	var out strings.Builder
	w, err := armor.Encode(&out, blockType, headers)
	if err != nil {
		return "", err
	}
	err = errors.Join(serialize(w), w.Close())
	return out.String() + "\n", err
}

// loadPGP parses one armored private or public key, and selects the newest signing subkey, or else the primary key.
// It ignores expiry, so that a file always maps to the same fingerprint.
func loadPGP(content []byte, path string, opts Options) (*Key, error) {
	ring, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if len(ring) != 1 || bytes.Count(content, []byte(pgpArmorPrefix)) != 1 {
		return nil, errNotExactlyOneKey
	}
	entity := ring[0]
	if len(entity.Revocations) > 0 {
		return nil, errors.New("the OpenPGP key is revoked")
	}

	candidates := listSigningKeys(entity)
	if len(candidates) == 0 {
		return nil, errors.New("neither the key nor a subkey may sign")
	}
	for _, candidate := range slices.Backward(candidates) {
		if candidate.PrivateKey != nil && !candidate.PrivateKey.Dummy() {
			return newPGPKey(entity, candidate.PublicKey, candidate.PrivateKey, path, opts)
		}
	}
	return newPGPKey(entity, candidates[len(candidates)-1].PublicKey, nil, path, opts)
}

// listSigningKeys returns the unrevoked signing keys of entity: the primary key, and then the subkeys, oldest first.
func listSigningKeys(entity *openpgp.Entity) []openpgp.Subkey {
	keys := slices.Clone(entity.Subkeys)
	slices.SortStableFunc(keys, func(a, b openpgp.Subkey) int {
		return a.PublicKey.CreationTime.Compare(b.PublicKey.CreationTime)
	})

	selfSignature, _ := entity.PrimarySelfSignature()
	primary := openpgp.Subkey{PublicKey: entity.PrimaryKey, PrivateKey: entity.PrivateKey, Sig: selfSignature}
	keys = slices.Insert(keys, 0, primary)

	return slices.DeleteFunc(keys, func(key openpgp.Subkey) bool {
		return key.Sig == nil || !key.Sig.FlagSign || len(key.Revocations) > 0
	})
}

// newPGPKey returns the Key for selected, the primary key or a subkey of entity. If private is nil, gpg signs.
func newPGPKey(
	entity *openpgp.Entity, selected *packet.PublicKey, private *packet.PrivateKey, path string, opts Options,
) (*Key, error) {
	public, err := newPGPPublic(selected)
	if err != nil {
		return nil, err
	}

	// Remove the other subkeys, so that a reader of the export selects the same key.
	entity.Subkeys = slices.DeleteFunc(entity.Subkeys, func(subkey openpgp.Subkey) bool {
		return subkey.PublicKey != selected
	})
	k := &Key{
		public: public,
		export: func() (string, error) { return armorKey(openpgp.PublicKeyType, nil, entity.Serialize) },
	}

	if private != nil {
		k.signer = &pgpSigner{private: private, path: path, opts: opts}
		k.protected = private.Encrypted
		return k, nil
	}

	k.signer = &gpgSigner{fingerprint: public.Fingerprint(), opts: opts}
	k.protected = true
	k.encodeFile = func([]byte) (string, bool, error) {
		content, err := k.export()
		return content, false, err
	}
	return k, nil
}

// A pgpSigner signs with an OpenPGP private key in this process.
type pgpSigner struct {
	private *packet.PrivateKey
	path    string
	opts    Options
}

func (s *pgpSigner) unlock() error {
	if !s.private.Encrypted {
		return nil
	}
	return s.opts.askPassphrase(s.path, func(passphrase []byte) error {
		if s.private.Decrypt(passphrase) != nil {
			return errWrongPassphrase
		}
		return nil
	})
}

func (s *pgpSigner) checkAvailable() error { return nil }

func (s *pgpSigner) sign(payload []byte) ([]byte, error) {
	sig := packet.Signature{
		SigType:      packet.SigTypeBinary,
		PubKeyAlgo:   s.private.PubKeyAlgo,
		Hash:         crypto.SHA256,
		CreationTime: time.Now(),
		IssuerKeyId:  &s.private.KeyId,
	}

	// gpg rejects a signature that is older than its key, or whose hash is shorter than its curve.
	if sig.CreationTime.Before(s.private.CreationTime) {
		sig.CreationTime = s.private.CreationTime
	}
	if sig.PubKeyAlgo == packet.PubKeyAlgoECDSA {
		sig.Hash = crypto.SHA512
	}

	hash := sig.Hash.New()
	hash.Write(payload)
	if err := sig.Sign(hash, s.private, newPGPConfig()); err != nil {
		return nil, err
	}

	var out bytes.Buffer
	err := sig.Serialize(&out)
	return out.Bytes(), err
}
