//! Keys in the CryptoAPI blob formats that `.snk` files and assemblies use.

use rsa::{BoxedUint, Pkcs1v15Sign};
use sha1::{Digest, Sha1};
use sha2::{Sha256, Sha384, Sha512};

use crate::{Cursor, Error, Put, Result};

const PUBLIC_KEY_BLOB: u8 = 6;
const PRIVATE_KEY_BLOB: u8 = 7;
const BLOB_VERSION: u8 = 2;
const CALG_RSA_SIGN: u32 = 0x2400;
/// The signature algorithm, the hash algorithm and the length, before a public key blob.
const PREFIX_SIZE: usize = 12;
/// That prefix, the blob's header, and the RSA header before the modulus.
const MODULUS_OFFSET: usize = 32;
const KEY_BITS: std::ops::RangeInclusive<usize> = 384..=16384;
/// Stands for whichever key the runtime's vendor signs the framework with.
const ECMA_KEY: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0];

/// The digest that a key names. The values are CryptoAPI's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HashAlgorithm {
    Sha1 = 0x8004,
    Sha256 = 0x800C,
    Sha384 = 0x800D,
    Sha512 = 0x800E,
}

/// A public key as the Assembly table stores it.
#[derive(Debug, Clone)]
pub struct PublicKey {
    blob: Vec<u8>,
    algorithm: HashAlgorithm,
    /// `None` for the ECMA key.
    rsa: Option<rsa::PublicKey>,
}

/// The contents of an `.snk` file. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub struct KeyFile {
    public: PublicKey,
    private: Option<rsa::PrivateKey>,
}

/// The room that an image reserves for a signature by this key.
pub fn signature_size(public_key: &[u8]) -> usize {
    public_key.len().saturating_sub(MODULUS_OFFSET).max(128)
}

impl HashAlgorithm {
    pub(super) fn hash(self, parts: &[&[u8]]) -> Vec<u8> {
        fn run<D: Digest>(parts: &[&[u8]]) -> Vec<u8> {
            parts.iter().fold(D::new(), D::chain_update).finalize().to_vec()
        }
        match self {
            Self::Sha1 => run::<Sha1>(parts),
            Self::Sha256 => run::<Sha256>(parts),
            Self::Sha384 => run::<Sha384>(parts),
            Self::Sha512 => run::<Sha512>(parts),
        }
    }

    fn padding(self) -> Pkcs1v15Sign {
        match self {
            Self::Sha1 => Pkcs1v15Sign::new::<Sha1>(),
            Self::Sha256 => Pkcs1v15Sign::new::<Sha256>(),
            Self::Sha384 => Pkcs1v15Sign::new::<Sha384>(),
            Self::Sha512 => Pkcs1v15Sign::new::<Sha512>(),
        }
    }

    fn from_id(id: u32) -> Result<Self> {
        [Self::Sha1, Self::Sha256, Self::Sha384, Self::Sha512]
            .into_iter()
            .find(|&known| known as u32 == id)
            .or((id == 0).then_some(Self::Sha1))
            .ok_or_else(|| {
                Error::unsupported(format!("the key names the unknown hash algorithm 0x{id:X}"))
            })
    }
}

impl PublicKey {
    pub fn parse(blob: &[u8]) -> Result<Self> {
        if blob == ECMA_KEY {
            return Ok(Self { blob: blob.to_vec(), algorithm: HashAlgorithm::Sha1, rsa: None });
        }
        let (prefix, body) = blob.split_at_checked(PREFIX_SIZE).ok_or_else(not_a_key)?;
        let parts = Parts::parse(body, PUBLIC_KEY_BLOB, b"RSA1")?;
        let algorithm = HashAlgorithm::from_id(Cursor::new(&prefix[4..]).u32()?)?;
        Ok(Self { blob: blob.to_vec(), algorithm, rsa: Some(parts.public()?) })
    }

    pub fn blob(&self) -> &[u8] {
        &self.blob
    }

    pub fn algorithm(&self) -> HashAlgorithm {
        self.algorithm
    }

    /// The ECMA key has no modulus: nobody can sign with it or check against it.
    pub fn is_placeholder(&self) -> bool {
        self.rsa.is_none()
    }

    /// Whether both belong to one key pair, whichever digest each names.
    pub fn same_pair(&self, other: &Self) -> bool {
        self.rsa == other.rsa
    }

    /// `signature` is big-endian.
    pub(super) fn verifies(&self, digest: &[u8], signature: &[u8]) -> bool {
        (self.rsa.as_ref())
            .is_some_and(|key| key.verify(self.algorithm.padding(), digest, signature).is_ok())
    }

    pub(super) fn modulus_size(&self) -> usize {
        self.rsa.as_ref().map_or(0, rsa::traits::PublicKeyParts::size)
    }
}

impl KeyFile {
    /// Reads a key pair, or a public key with or without its prefix.
    pub fn parse(file: &[u8]) -> Result<Self> {
        let public_only = |public| Self { public, private: None };
        match file {
            [PRIVATE_KEY_BLOB, ..] => {
                let parts = Parts::parse(file, PRIVATE_KEY_BLOB, b"RSA2")?;
                Ok(Self { public: parts.for_metadata()?, private: Some(parts.private()?) })
            }
            [PUBLIC_KEY_BLOB, ..] => {
                Parts::parse(file, PUBLIC_KEY_BLOB, b"RSA1")?.for_metadata().map(public_only)
            }
            [0x30, 0x80..=0x84, ..] => Err(Error::unsupported(
                "it looks like a .pfx file, whose key can only be used from a key container",
            )),
            _ => PublicKey::parse(file).map(public_only),
        }
    }

    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }

    pub fn has_private_key(&self) -> bool {
        self.private.is_some()
    }

    /// Returns the PKCS#1 v1.5 signature, big-endian.
    pub fn sign(&self, algorithm: HashAlgorithm, digest: &[u8]) -> Result<Vec<u8>> {
        let key =
            self.private.as_ref().ok_or_else(|| Error::unsupported("it has no private key"))?;
        key.sign(algorithm.padding(), digest).map_err(|error| {
            Error::unsupported(format!("the key cannot sign a {algorithm:?} digest ({error})"))
        })
    }
}

/// A `PUBLICKEYBLOB` or `PRIVATEKEYBLOB`, cut up. Its numbers are little-endian.
struct Parts<'a> {
    exponent: u32,
    modulus: &'a [u8],
    secret: &'a [u8],
}

impl<'a> Parts<'a> {
    fn parse(blob: &'a [u8], kind: u8, magic: &[u8; 4]) -> Result<Self> {
        if !blob.starts_with(&[kind, BLOB_VERSION]) || blob.get(8..12) != Some(magic) {
            return Err(not_a_key());
        }
        let mut cursor = Cursor::new(&blob[12..]);
        let bits = cursor.u32().map_err(cut_short)? as usize;
        if !KEY_BITS.contains(&bits) {
            let (least, most) = KEY_BITS.into_inner();
            return Err(Error::limit(format!("the key has {bits} bits, not {least} to {most}")));
        }
        let exponent = cursor.u32().map_err(cut_short)?;
        let modulus = cursor.take(bits.div_ceil(8)).map_err(cut_short)?;
        Ok(Self { exponent, modulus, secret: cursor.rest() })
    }

    fn public(&self) -> Result<rsa::PublicKey> {
        // The top bit of a modulus is not always set.
        let sizes = KEY_BITS.start() - 8..=*KEY_BITS.end();
        rsa::PublicKey::new_with_size_limits(number(self.modulus), self.exponent.into(), sizes)
            .map_err(damaged)
    }

    fn private(&self) -> Result<rsa::PrivateKey> {
        let half = self.modulus.len().div_ceil(2);
        let mut cursor = Cursor::new(self.secret);
        let mut take = |size| cursor.take(size).map(number).map_err(cut_short);
        let primes = vec![take(half)?, take(half)?];
        let _derived_from_the_primes = take(3 * half)?;
        let private_exponent = take(self.modulus.len())?;
        let (modulus, exponent) = (number(self.modulus), self.exponent.into());
        rsa::PrivateKey::from_components(modulus, exponent, private_exponent, primes)
            .map_err(damaged)
    }

    /// The public key that compilers derive: always a signing key, and always naming SHA-1.
    fn for_metadata(&self) -> Result<PublicKey> {
        let mut blob = Vec::new();
        blob.put_u32(CALG_RSA_SIGN);
        blob.put_u32(HashAlgorithm::Sha1 as u32);
        blob.put_u32((MODULUS_OFFSET - PREFIX_SIZE + self.modulus.len()) as u32);
        blob.extend([PUBLIC_KEY_BLOB, BLOB_VERSION, 0, 0]);
        blob.put_u32(CALG_RSA_SIGN);
        blob.extend(b"RSA1");
        blob.put_u32(self.modulus.len() as u32 * 8);
        blob.put_u32(self.exponent);
        blob.extend(self.modulus);
        PublicKey::parse(&blob)
    }
}

fn number(little_endian: &[u8]) -> BoxedUint {
    BoxedUint::from_le_slice_truncated(little_endian, little_endian.len() as u32 * 8)
}

fn not_a_key() -> Error {
    Error::malformed("it is not a strong-name key")
}

fn cut_short(_: Error) -> Error {
    Error::malformed("the key is cut short")
}

fn damaged(_: rsa::Error) -> Error {
    Error::malformed("the key is damaged: its numbers do not make an RSA key")
}
