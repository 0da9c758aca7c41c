package contentcheck

import (
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"testing"

	"dent8/internal/testrepo"
)

// Secrets are assembled at run time, so that no secret scanner reports this file.
var (
	githubToken = "ghp" + "_" + makeSecret(36)
	pemHeader   = "-----BEGIN " + "RSA PRIVATE KEY-----"
	pemFooter   = "-----END " + "RSA PRIVATE KEY-----"
	commitHash  = "4b825dc642cb6eb9a060" + "e54bf8d69288fbee4904"
	weakLiteral = "hunter" + "2"
)

func makeSecret(length int) string {
	return strings.Repeat("aB3dE5fC7b", length)[:length]
}

func makeURL(userInfo string) string {
	return "postgres://" + userInfo + "@db.internal:5432/app"
}

// assertKind checks each text as it is, as a JSON string, and quoted twice.
func assertKind(t *testing.T, expected string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		for _, encoded := range []string{text, strconv.Quote(text), strconv.Quote(strconv.Quote(text))} {
			if actual := FindCredential(encoded); actual != expected {
				t.Errorf("FindCredential(%q) = %q, expected %q", encoded, actual, expected)
				break
			}
		}
	}
}

// fillTemplates replaces the character § in each template with value.
func fillTemplates(value string, templates ...string) []string {
	var texts []string
	for _, template := range templates {
		texts = append(texts, strings.ReplaceAll(template, "§", value))
	}
	return texts
}

func TestFindsEveryTokenFormat(t *testing.T) {
	for _, format := range tokenFormats {
		body := makeSecret(format.minLength)
		switch format.chars & letters {
		case upper:
			body = strings.ToUpper(body)
		case lower:
			body = strings.ToLower(body)
		}

		for prefix := range strings.FieldsSeq(format.prefixes) {
			assertKind(t, format.kind,
				fillTemplates(prefix+body, "§", "use §.", "KEY=§\n", "a?t%3D§&b", "é§",
					"https://§@host", "the_§")...)
			assertKind(t, "", prefix+body[:8], prefix+strings.Repeat("X", len(body)),
				prefix+strings.Repeat("0", len(body)))
		}
	}
}

func TestFindsStructuredTokens(t *testing.T) {
	jwt := "eyJ" + makeSecret(33) + ".eyJ" + makeSecret(40) + "." + makeSecret(43)
	assertKind(t, "a JSON Web Token", jwt, "Authorization: Bearer "+jwt)
	assertKind(t, "a GitHub token", "ghs"+"_12345_"+jwt)
	assertKind(t, "a Microsoft Entra client secret", "abc8Q"+"~"+makeSecret(34))
	assertKind(t, "a Telegram bot token", "123456789:A"+makeSecret(34))
	assertKind(t, "an Airtable token", "pat"+makeSecret(14)+"."+makeSecret(64))
	assertKind(t, "a MaxMind license key", makeSecret(6)+"_"+makeSecret(29)+"_mmk")
	assertKind(t, "a 1Password secret key", "A3"+"-K7Q2ZP-M4X9RT"+strings.Repeat("-W8N3J", 4))
}

func TestFindsPrivateKeys(t *testing.T) {
	block := pemHeader + "\n" + makeSecret(64) + "\n" + pemFooter
	assertKind(t, "a private key",
		block,
		strings.ReplaceAll(block, "\n", " "),
		strings.ReplaceAll(block, "\n", ""),
		strings.Replace(block, "RSA ", "", 1),
		pemHeader+"\r\n"+makeSecret(64),
		pemHeader+"\nabc\n"+pemFooter,
		pemHeader+" is how it starts:\n"+block,
		"-----BEGIN "+"PGP PRIVATE KEY BLOCK-----\nComment: mine\n\n"+makeSecret(64))
}

func TestFindsURLPasswords(t *testing.T) {
	url := makeURL("app:" + weakLiteral)
	assertKind(t, "a URL with a password", url, makeURL(":"+weakLiteral), "see https://example.com and '"+url+"'",
		strings.ReplaceAll(url, "/", `\/`), strings.Replace(url, "@", `\u0040`, 1))
	for _, password := range []string{"p@ss!w0rd", "%40s3cr3t", "$3cr3t!", "supersecret", "48151623"} {
		assertKind(t, "a URL with a password", makeURL("app:"+password))
	}
}

func TestFindsAssignedPasswords(t *testing.T) {
	for _, password := range []string{weakLiteral, makeSecret(20), "Tr0ub4" + "dor!3"} {
		assertKind(t, kindPassword, fillTemplates(password,
			"export DB_PASSWORD=§", "PGPASSWORD='§' psql", "DB_PASS=§", "password: §", `{"dbPassword": "§"}`,
			"jdbc:postgresql://db/app?user=app&password=§&ssl=true", "Server=db;User Id=sa;Password=§;",
			"Uid=sa;Pwd=§",
			"<password>§</password>", `<add key="Password" value="§"/>`, "mysql --password §", "curl -u app:§ host",
			"The staging password is §.", "**Password**: `§`")...)
	}
	assertKind(t, kindPassword, fillTemplates("correct"+"horse", "DB_PASSWORD=§", `password = "§"`)...)
}

func TestFindsAssignedSecrets(t *testing.T) {
	for _, secret := range []string{makeSecret(40), makeSecret(20) + "/" + makeSecret(18) + "+==", commitHash[:32]} {
		assertKind(t, kindSecret, fillTemplates(secret,
			"AWS_SECRET_ACCESS_KEY=§", "AccountName=a;AccountKey=§;", "apiKey: '§'", "token := `§`",
			"X-Api-Key: §",
			"Authorization: Bearer §", "Authorization: Basic §", `setenv("API_TOKEN", "§")`, `env["SECRET"] = "§"`,
			"deploy --token §", "DATADOG=§", "https://host/blob?sv=1&sig=§")...)
	}
	assertKind(t, kindSecret, "GITHUB_TOKEN="+commitHash)
}

func TestFindsRandomSecrets(t *testing.T) {
	const sampleCount = 1000
	random := rand.New(rand.NewPCG(3, 4))
	for _, expression := range []string{
		`DB_PASSWORD=[A-Za-z0-9]{20}`, `DB_PASSWORD='[A-Za-z0-9!#$%&*+@^]{16}'`, `API_TOKEN=[a-z0-9]{24}`,
		`AWS_SECRET_ACCESS_KEY=[A-Za-z0-9+/]{40}`, `AccountKey=[A-Za-z0-9+/]{86}==`, `client_secret: [0-9a-f]{32}`,
	} {
		pattern, err := syntax.Parse(expression, syntax.Perl)
		testrepo.RequireNoError(t, err)

		missCount := 0
		for range sampleCount {
			if FindCredential(generateMatch(random, pattern)) == "" {
				missCount++
			}
		}
		t.Logf("%s: missed %d of %d samples", expression, missCount, sampleCount)
		if missCount > sampleCount/100 {
			t.Errorf("%s: missed %d of %d samples, expected at most 1%%", expression, missCount, sampleCount)
		}
	}
}

func TestFindsValueOfSecretPredicate(t *testing.T) {
	if kind := FindCredential("repo:app", "api_key", "source:agent", makeSecret(24)); kind != kindSecret {
		t.Errorf("kind = %q, expected %q", kind, kindSecret)
	}
	for _, texts := range [][]string{{"api_key", "STRIPE_API_KEY"}, {"build", makeSecret(24)}, {"token", commitHash}} {
		if kind := FindCredential(texts...); kind != "" {
			t.Errorf("FindCredential(%q) = %q, expected no credential", texts, kind)
		}
	}
}

var ordinaryTexts = []string{
	"", `\`, `\u12`, "%", "://", "://@", "://:@a",
	"Run `make test` before pushing; the suite needs a GITHUB_TOKEN and reads AWS_SECRET_ACCESS_KEY.",
	"tokens start with ghp_ or sk-", "AKIA" + "IOSFODNN7EXAMPLE", "ASIA" + "PACIFICREGIONONE",
	"glpat" + "-replace-this-with-a-real-one", "npm_config_registry_for_the_internal_mirror_of_packages",
	"task-" + makeSecret(48), "s." + "replaceAllOccurrencesOf2",
	"key files start with " + pemHeader + " and live in /home/someone/Projects/infrastructure",
	pemHeader + "\n...\n" + pemFooter, pemHeader + "\n<key>\n" + pemFooter, pemHeader + "\nMIIE...\n" + pemFooter,
	"-----BEGIN PUBLIC KEY-----\n" + makeSecret(64), "-----BEGIN CERTIFICATE-----\n" + makeSecret(64),
	"ssh://git@host:22/repo", "git@host:team/repo", "https://host:8443/a@b", "https://host/?u=a:b@c",
	"http://host:8080,ops@example.com", `{"url":"http://host:80","mail":"a@b"}`,
	"docker://image:tag@sha256:" + makeSecret(64), "oci://image:1.2@sha256:" + makeSecret(64),
	makeURL("${USER:-me}:${PASS}"), makeURL("${USER:-me}"), makeURL("app:app"),
	"password: required", "the password is base64-encoded", "password = getPassword2()", "password=args.db2",
	`password=os.environ["PW"]`, "PWD=/home/user1/app", "DB_PASSWORD=op://vault2/db/password",
	"docker run -u 1000:2000",
	"**password=postgres**", "password=postgres—the default", "password=$DB_PASSWORD@db1", "the password is 128-bit",
	"PASSWORD_MIN_LENGTH=12", "password_hash: argon2id", "token: process.env.GITHUB_TOKEN", "max_tokens=4096",
	"SECRET_KEY=/run/secrets/app2", "api_key: my-service-api-key-v2", "key: v1-node18-linux-x64",
	"tests pass: 120of120",
	"CLOUDFLARE_ACCOUNT_ID=" + commitHash[:32], "publicKey: " + makeSecret(44), "DB_PASSWORD=\nDB_HOST=db1.internal",
}

func TestAcceptsOrdinaryText(t *testing.T) {
	assertKind(t, "", ordinaryTexts...)
	for _, hash := range []string{commitHash, commitHash[:12], commitHash[:7]} {
		assertKind(t, "", fillTemplates(hash,
			"§", "commit=§", "auth: §", "cache key: §", "SENTRY_RELEASE=§", "deployed to heroku: §",
			"fixes the token, §")...)
	}
}

func TestAcceptsPlaceholders(t *testing.T) {
	for _, password := range []string{
		"", "${PASS}", "$PASS", "$DB_PASSWORD", "$db_pass", "$(cat pw)", "${{ secrets.DB }}", "{{pw}}", "{pw}",
		"%PASS%", "%s", "%(pw)s", "$env:PW", "<password>", "[password]", "***", "xxxx", "...", "password", "PASSWORD",
		"pass",
		"secret", "changeme", "postgres", "DB_PASS", "your-password", "mysecretpassword", "db_password",
	} {
		assertKind(t, "", makeURL("app:"+password))
		assertKind(t, "", fillTemplates(password,
			"password=§", `DB_PASSWORD="§"`, "token: §", "curl -u app:§ host")...)
	}
}

func FuzzFindCredential(f *testing.F) {
	for _, text := range slices.Concat(ordinaryTexts, []string{"password=" + weakLiteral}) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		FindCredential(text)
		if FindCredential(text+" "+githubToken+" "+text) == "" {
			t.Fatalf("the token between two copies of %q was not found", text)
		}
	})
}

func BenchmarkFindCredential(b *testing.B) {
	texts := []string{
		"repo:app", "note", "source:agent",
		"Run `make test` before pushing; the integration suite needs postgres on port 5432 and takes a minute.",
	}
	b.Run("ordinary", func(b *testing.B) {
		for b.Loop() {
			FindCredential(texts...)
		}
	})

	for _, unit := range []string{"sk-ant-", "://a:", `\`, pemHeader, "key=", "ey-"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run("1 MiB of "+unit[:1], func(b *testing.B) {
			for b.Loop() {
				FindCredential(text)
			}
		})
	}
}
