package vectors

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	_ "crypto/sha512" // for crypto.SHA384 and crypto.SHA512
	"encoding/asn1"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/big"
	"strings"
)

// A signer returns the armored signature of a payload.
type signer struct {
	wire, fingerprint string
	sign              func(payload string) string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func seed(name string, size int) []byte { return sha3.SumSHAKE256([]byte("dent8 vector "+name), size) }

func digest(h crypto.Hash, text string) []byte {
	state := h.New()
	state.Write([]byte(text))
	return state.Sum(nil)
}

func be16(n int) string   { return string(binary.BigEndian.AppendUint16(nil, uint16(n))) }
func be32(n int) string   { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }
func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func armor(kind, headers, signature string) string {
	var lines strings.Builder
	for text := b64(signature); text != ""; text = text[min(64, len(text)):] {
		lines.WriteString(text[:min(64, len(text))] + "\n")
	}
	return "-----BEGIN " + kind + " SIGNATURE-----\n" + headers + lines.String() + "-----END " + kind + " SIGNATURE-----"
}

func edKey(name string) (ed25519.PrivateKey, string) {
	private := ed25519.NewKeyFromSeed(seed(name, 32))
	return private, string(private[32:])
}

// rsaKey searches for its primes, since the library's own search cannot be seeded.
func rsaKey(bits int) *rsa.PrivateKey {
	one, k := big.NewInt(1), &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: big.NewInt(1), E: 65537}}
	totient := big.NewInt(1)
	for _, name := range []string{"p", "q"} {
		start := seed(name, bits/16)
		start[0], start[len(start)-1] = start[0]|0xc0, start[len(start)-1]|1
		p := new(big.Int).SetBytes(start)
		for !p.ProbablyPrime(0) {
			p.Add(p, big.NewInt(2))
		}
		k.Primes = append(k.Primes, p)
		k.N.Mul(k.N, p)
		totient.Mul(totient, new(big.Int).Sub(p, one))
	}
	k.D = new(big.Int).ModInverse(big.NewInt(65537), totient)
	return k
}

// ecKey returns a point, and a function that signs a digest as RFC 6979 does.
func ecKey(curve elliptic.Curve) (point string, sign func(crypto.Hash, []byte) (r, s []byte)) {
	scalar := seed(curve.Params().Name, (curve.Params().BitSize+7)/8)
	scalar[0] = 0
	k := must(ecdsa.ParseRawPrivateKey(curve, scalar))
	return string(must(k.PublicKey.Bytes())), func(h crypto.Hash, sum []byte) (r, s []byte) {
		var numbers struct{ R, S *big.Int }
		must(asn1.Unmarshal(must(k.Sign(nil, sum, h)), &numbers))
		return numbers.R.Bytes(), numbers.S.Bytes()
	}
}

func mpi[T string | []byte](number T) string {
	n := new(big.Int).SetBytes([]byte(number))
	return be16(n.BitLen()) + string(n.Bytes())
}

// A pgpKey is an OpenPGP key, and how it lays out its signatures.
type pgpKey struct {
	algorithm, material string
	numbers             func(h crypto.Hash, sum []byte) string

	hash                     crypto.Hash
	kind                     byte
	hashed, headers, trailer string
}

func pgpEd25519(name string) pgpKey {
	private, public := edKey(name)
	return pgpKey{algorithm: "\x16", material: "\x09\x2b\x06\x01\x04\x01\xda\x47\x0f\x01" + mpi("\x40"+public), hash: crypto.SHA256,
		numbers: func(_ crypto.Hash, sum []byte) string {
			signature := ed25519.Sign(private, sum)
			return mpi(signature[:32]) + mpi(signature[32:])
		}}
}

func pgpRSA(k *rsa.PrivateKey) pgpKey {
	return pgpKey{algorithm: "\x01", material: mpi(k.N.Bytes()) + mpi("\x01\x00\x01"), hash: crypto.SHA512,
		numbers: func(h crypto.Hash, sum []byte) string { return mpi(must(rsa.SignPKCS1v15(nil, k, h, sum))) }}
}

func pgpP384() pgpKey {
	point, sign := ecKey(elliptic.P384())
	return pgpKey{algorithm: "\x13", material: "\x05\x2b\x81\x04\x00\x22" + mpi(point), hash: crypto.SHA384,
		numbers: func(h crypto.Hash, sum []byte) string {
			r, s := sign(h, sum)
			return mpi(r) + mpi(s)
		}}
}

func (k pgpKey) with(change func(*pgpKey)) signer {
	change(&k)
	return k.signer()
}

func (k pgpKey) signer() signer {
	public := "\x04" + be32(date) + k.algorithm + k.material
	fingerprint := sha1.Sum([]byte("\x99" + be16(len(public)) + public))
	return signer{"openpgp " + b64(public), fmt.Sprintf("%X", fingerprint), func(payload string) string {
		hash := map[crypto.Hash]byte{crypto.SHA1: 2, crypto.SHA256: 8, crypto.SHA384: 9, crypto.SHA512: 10}[k.hash]
		hashed := "\x05\x02" + be32(date) + "\x16\x21\x04" + string(fingerprint[:]) + k.hashed
		signed := string([]byte{4, k.kind, k.algorithm[0], hash}) + be16(len(hashed)) + hashed
		sum := digest(k.hash, payload+signed+"\x04\xff"+be32(len(signed)))
		body := signed + be16(0) + string(sum[:2]) + k.numbers(k.hash, sum) + k.trailer
		return armor("PGP", k.headers+"\n", "\x89"+be16(len(body))+body)
	}}
}

// strs encodes SSH strings.
func strs(fields ...string) (encoded string) {
	for _, field := range fields {
		encoded += be32(len(field)) + field
	}
	return encoded
}

func mpint(number []byte) string {
	if number[0] >= 0x80 {
		return "\x00" + string(number)
	}
	return string(number)
}

func sshSigner(kind, fields, namespace string, sign func(data string) string) signer {
	public := strs(kind) + fields
	sum := sha256.Sum256([]byte(public))
	return signer{kind + " " + b64(public), "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:]), func(payload string) string {
		about := strs(namespace, "", "sha512")
		signature := sign("SSHSIG" + about + strs(string(digest(crypto.SHA512, payload))))
		return armor("SSH", "", "SSHSIG"+be32(1)+strs(public)+about+strs(signature))
	}}
}

func sshEd25519(namespace string) signer {
	private, public := edKey("ssh")
	return sshSigner("ssh-ed25519", strs(public), namespace, func(data string) string {
		return strs("ssh-ed25519", string(ed25519.Sign(private, []byte(data))))
	})
}

// sshIdentityPoint signs for the neutral point, which takes no secret.
func sshIdentityPoint() signer {
	point := "\x01" + strings.Repeat("\x00", 31)
	return sshSigner("ssh-ed25519", strs(point), "git", func(string) string { return strs("ssh-ed25519", point+strings.Repeat("\x00", 32)) })
}

func sshRSA(k *rsa.PrivateKey, format string, h crypto.Hash) signer {
	return sshSigner("ssh-rsa", strs("\x01\x00\x01", mpint(k.N.Bytes())), "git", func(data string) string {
		return strs(format, string(must(rsa.SignPKCS1v15(nil, k, h, digest(h, data)))))
	})
}

func sshP521() signer {
	const kind = "ecdsa-sha2-nistp521"
	point, sign := ecKey(elliptic.P521())
	return sshSigner(kind, strs("nistp521", point), "git", func(data string) string {
		r, s := sign(crypto.SHA512, digest(crypto.SHA512, data))
		return strs(kind, strs(mpint(r), mpint(s)))
	})
}

// token returns what a security key signs, and the fields that follow its signature.
func token(flags, data string) (signed, fields string) {
	fields = flags + be32(7)
	return string(digest(crypto.SHA256, "ssh:")) + fields + string(digest(crypto.SHA256, data)), fields
}

func skEd25519(flags string) signer {
	const kind = "sk-ssh-ed25519@openssh.com"
	private, public := edKey("sk")
	return sshSigner(kind, strs(public, "ssh:"), "git", func(data string) string {
		signed, fields := token(flags, data)
		return strs(kind, string(ed25519.Sign(private, []byte(signed)))) + fields
	})
}

func skP256() signer {
	const kind = "sk-ecdsa-sha2-nistp256@openssh.com"
	point, sign := ecKey(elliptic.P256())
	return sshSigner(kind, strs("nistp256", point, "ssh:"), "git", func(data string) string {
		signed, fields := token("\x01", data)
		r, s := sign(crypto.SHA256, digest(crypto.SHA256, signed))
		return strs(kind, strs(mpint(r), mpint(s))) + fields
	})
}
