//! Strong names, judged by Mono's `sn`, by Roslyn's own signatures and by .NET's RSA.

mod support;

use serde_json::json;
use support::{Key, described, keys_tool, library, refuses, sign, sn_accepts, with_key};
use weft_e2e::{Run, Scratch, mono_tool, native_library, read, require, weft, write};

#[test]
fn every_key_size_signs_and_reproduces_roslyns_signature() {
    require!(Dotnet, Mono);
    for bits in [1024, 2048, 3072, 4096] {
        let key = Key::new(bits);
        let original = key.signed();
        let traced = original.enhanced(&["--trace", "--key", &key.pair]);
        assert!(traced.bytes() != original.bytes() && sn_accepts(&traced.path()), "{bits} bits");
        assert_eq!(described(&traced), described(&original));
        assert!(traced.bytes() == original.enhanced(&["--trace", "--key", &key.pair]).bytes());
        weft().arg("verify").arg(traced.path()).run().success();

        let mut bytes = original.bytes();
        let slot = signature_slot(&bytes);
        assert_eq!(slot.len() as u32, bits / 8);
        bytes[slot].fill(0);
        let erased = original.with_bytes(&bytes);
        assert!(!sn_accepts(&erased.path()));
        sign(&erased, &key.pair).success();
        assert!(erased.bytes() == original.bytes(), "{bits} bits");
    }
}

/// In Roslyn's output for any CPU, the CLI header follows the import address table in `.text`.
fn signature_slot(image: &[u8]) -> std::ops::Range<usize> {
    let (text_offset, text_rva) = (0x200, 0x2000);
    let field = |at: usize| {
        u32::from_le_bytes(image[text_offset + 8 + at..][..4].try_into().unwrap()) as usize
    };
    let start = field(32) - text_rva + text_offset;
    start..start + field(36)
}

#[test]
fn a_signed_assembly_is_never_left_broken() {
    require!(Dotnet, Mono);
    let (key, other) = (Key::new(1024), Key::new(1024));
    let signed = key.signed();
    let trace_with = |key: &str| ["--trace".to_owned(), format!("--key={key}")];
    for (key, code) in [(&other.pair, "WEFT1003"), (&key.public, "WEFT1004")] {
        refuses(&signed, code, |it| it.enhance(&trace_with(key).each_ref().map(String::as_str)));
        refuses(&signed, code, |it| sign(it, key));
    }
    refuses(&signed, "WEFT1001", |it| it.enhance(&["--trace"])).says("--public-sign");
    assert!(signed.enhanced(&[]).bytes() == signed.bytes(), "with nothing to do, no key is needed");

    let (identity, _) = described(&signed);
    let token = mono_tool("sn").args(["-q", "-t", &key.public]).run().success().stdout;
    assert!(identity.ends_with(token.split_whitespace().last().unwrap()), "{identity} {token}");
    for (flag, state) in [("--public-sign", "public-signed"), ("--delay-sign", "delay-signed")] {
        let traced = signed.copy();
        let note = format!("WEFT1008: The assembly was signed and is now {state}");
        traced.enhance(&["--trace", flag]).success().says(&note);
        assert_eq!(described(&traced), (identity.clone(), state.to_owned()));
    }
}

#[test]
fn delay_and_public_signing_stay_until_the_key_is_given() {
    require!(Dotnet, Mono);
    let key = Key::new(2048);
    for (flag, state) in [("-delaysign", "delay-signed"), ("-publicsign", "public-signed")] {
        let original = key.named_only(flag);
        for flags in [&["--trace"][..], &["--trace", "--key", &key.public]] {
            assert_eq!(described(&original.enhanced(flags)).1, state);
        }
        assert!(sn_accepts(&original.enhanced(&["--key", &key.pair]).path()));

        let traced = original.enhanced(&["--trace"]);
        let by_sn = traced.copy();
        assert!(!sn_accepts(&traced.path()));
        sign(&traced, &key.pair).success();
        mono_tool("sn").arg("-R").arg(by_sn.path()).arg(&key.pair).run().success();
        assert!(sn_accepts(&traced.path()) && sn_accepts(&by_sn.path()));
    }
}

#[test]
fn the_key_names_the_digest() {
    require!(Dotnet, Mono);
    let key = Key::new(2048);
    for (id, hash) in [(0x0C, "SHA256"), (0x0D, "SHA384"), (0x0E, "SHA512")] {
        let mut public = read(&key.public);
        public[4] = id;
        write(&key.public, public);
        let traced = key.named_only("-delaysign").enhanced(&["--trace", "--key", &key.pair]);
        let check = |hash| {
            keys_tool().arg("check").arg(traced.path()).args([key.pair.as_str(), hash]).run()
        };
        check(hash).success();
        check("SHA1").exits_with(1);
        weft().arg("verify").arg(traced.path()).run().success();
    }
}

#[test]
fn the_key_file_attribute_is_followed_as_it_was_written_on_windows() {
    require!(Dotnet, Mono);
    let key = Key::new(1024);
    let attribute = r#"[assembly: AssemblyKeyFile(@"..\Schlüssel\größe.snk")]"#;
    let signed = with_key(library(attribute), &key.pair).build();
    let root = Scratch::new();
    let input = root.join("project/Shop.dll");
    write(&input, signed.bytes());
    let trace = || weft().arg("enhance").arg(&input).arg("--trace").run();

    trace().exits_with(1).says("WEFT1001").says("größe.snk");
    write(root.join("Schlüssel/größe.snk"), read(&key.pair));
    trace().success();
    assert!(read(&input) != signed.bytes() && sn_accepts(&input));
}

#[test]
fn a_new_strong_name_reaches_the_reference_assembly() {
    require!(Dotnet, Mono);
    let key = Key::new(2048);
    let unsigned = library("").flag("-refout:out/Ref.dll").build();
    assert!(unsigned.enhanced(&["--public-sign"]).bytes() == unsigned.bytes());
    refuses(&unsigned, "WEFT1006", |it| sign(it, &key.pair));

    let request = unsigned.folder().join("request.json");
    let fields = json!({
        "version": 1, "baseDirectory": unsigned.folder(), "input": "Shop.dll",
        "referenceAssembly": "Ref.dll", "signing": { "keyFile": key.pair },
    });
    write(&request, fields.to_string());
    weft().args(["enhance", "--request", request.as_str()]).run().success().says("WEFT1009");

    let reference = unsigned.with_bytes(&read(unsigned.folder().join("Ref.dll")));
    assert!(sn_accepts(&unsigned.path()) && sn_accepts(&reference.path()));
    assert_eq!(described(&unsigned), described(&key.signed()));
    assert_eq!(described(&reference), described(&unsigned));
}

#[test]
fn a_host_can_sign_the_digest_with_a_key_container() {
    require!(Dotnet, Mono);
    let (key, other) = (Key::new(2048), Key::new(2048));
    let signed = key.signed();
    let expected = signed.enhanced(&["--trace", "--key", &key.pair]).bytes();
    let request = json!({
        "version": 1, "input": signed.path(), "trace": { "sink": "debug" },
        "signing": { "keyContainer": "VS_KEY_Ä" },
    });
    let session = |pair: &str| {
        keys_tool().arg("container").arg(native_library()).args([&request.to_string(), pair]).run()
    };

    let stored = signed.folder().join("request.json");
    write(&stored, request.to_string());
    refuses(&signed, "WEFT1005", |_| weft().args(["enhance", "--request", stored.as_str()]).run());
    session(&other.pair).exits_with(1).says("WEFT1003");
    session(&key.pair).success().says("VS_KEY_Ä asks for 8004");
    assert!(signed.bytes() == expected);
}

#[test]
fn verify_finds_a_broken_signature() {
    require!(Dotnet, Mono);
    let signed = Key::new(1024).signed();
    let mut bytes = signed.bytes();
    let name = bytes.windows(5).position(|window| window == b"Total").unwrap();
    bytes[name] = b'M';
    let altered = signed.with_bytes(&bytes);
    assert!(!sn_accepts(&altered.path()));
    weft().arg("verify").arg(altered.path()).run().exits_with(1).says("error WEFT1007");
}

#[test]
fn a_bad_key_file_is_explained_and_never_quoted() {
    require!(Dotnet, Mono);
    let key = Key::new(1024);
    let (signed, pair) = (key.signed(), read(&key.pair));
    let mut wrong_prime = pair.clone();
    wrong_prime[160] ^= 0x10;
    for (contents, cause) in [
        (&b""[..], "not a strong-name key"),
        (b"-----BEGIN SECRET", "not a strong-name key"),
        (b"\x30\x82\x09\x00\x02\x01\x03", ".pfx"),
        (&pair[..300], "cut short"),
        (&wrong_prime, "damaged"),
    ] {
        write(&key.pair, contents);
        let ran = refuses(&signed, "WEFT1002", |it| it.enhance(&["--trace", "--key", &key.pair]));
        assert!(!ran.says(cause).says("pair.snk").stderr.contains("SECRET"));
    }
}

#[test]
fn a_signature_key_signs_in_place_of_the_identity() {
    require!(Dotnet, Mono);
    let (identity, signer) = (Key::new(1024), Key::new(2048));
    let mut public = read(&signer.public);
    public[4] = 0x0C;
    let hex: String = public.iter().map(|byte| format!("{byte:02x}")).collect();
    let attributes = format!(r#"[assembly: AssemblySignatureKey("{hex}", "00")]"#);
    let original = with_key(library(&attributes), &identity.public).flag("-delaysign").build();

    let traced = original.enhanced(&["--trace", "--key", &identity.public]);
    refuses(&traced, "WEFT1003", |it| sign(it, &identity.pair)).says("AssemblySignatureKey");
    sign(&traced, &signer.pair).success();
    keys_tool().arg("check").arg(traced.path()).args([&signer.pair, "SHA256"]).run().success();
    assert_eq!(described(&traced), (described(&original).0, "signed".to_owned()));
}

#[test]
fn the_delay_sign_attribute_outranks_a_key_pair_as_in_the_compiler() {
    require!(Dotnet, Mono);
    let key = Key::new(1024);
    let original = with_key(library("[assembly: AssemblyDelaySign(true)]"), &key.pair).build();
    assert_eq!(described(&original).1, "delay-signed");
    assert_eq!(described(&original.enhanced(&["--trace", "--key", &key.pair])).1, "delay-signed");
}

#[test]
fn text_with_a_public_key_is_signed_only_with_the_pair() {
    require!(Dotnet, Mono);
    let key = Key::new(1024);
    let signed = key.signed();
    let text = signed.folder().join("Shop.il");
    weft().arg("dasm").arg(signed.path()).arg("-o").arg(&text).run().success();
    let assemble = |flags: &[&str]| {
        weft().arg("asm").arg(&text).arg("-o").arg(signed.path()).args(flags).run().success()
    };
    assemble(&[]).says("WEFT5013");
    assert!(!sn_accepts(&signed.path()));
    assert_eq!(assemble(&["--key", &key.pair]).stderr, "");
    assert!(sn_accepts(&signed.path()));
}
