//! The TLS client for each of libpq's `sslmode`s.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::settings::{Roots, SslMode, Tls};

pub(super) fn connector(tls: &Tls) -> Result<MakeRustlsConnect, String> {
    #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and the other provider is a long build")]
    let provider = Arc::new(crypto::ring::default_provider());
    let verifier = Verifier {
        trusted: tls.roots.as_ref().map(Trusted::load).transpose()?,
        checks_name: tls.mode == SslMode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(MakeRustlsConnect::new(match &tls.identity {
        Some((certificate, key)) => {
            let private = PrivateKeyDer::from_pem_file(key).map_err(|error| unusable("sslkey", key, error))?;
            let config = builder.with_client_auth_cert(certificates("sslcert", certificate)?, private);
            config.map_err(|error| unusable("sslcert", certificate, error))?
        }
        None => builder.with_no_client_auth(),
    }))
}

fn certificates(parameter: &str, file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(certificates) if certificates.is_empty() => Err(unusable(parameter, file, "it has no certificate in PEM")),
        certificates => certificates.map_err(|error| unusable(parameter, file, error)),
    }
}

fn unusable(parameter: &str, file: &Path, problem: impl Display) -> String {
    format!("cannot use {parameter} {}: {problem}", file.display())
}

#[derive(Debug)]
struct Trusted {
    certificates: Vec<CertificateDer<'static>>,
    anchors: RootCertStore,
}

impl Trusted {
    fn load(roots: &Roots) -> Result<Trusted, String> {
        let certificates = match roots {
            Roots::System => rustls_native_certs::load_native_certs().certs,
            Roots::File(file) => certificates("sslrootcert", file)?,
        };
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(certificates.iter().cloned());
        Ok(Trusted { certificates, anchors })
    }
}

/// rustls's own verifier checks both the issuer and the name, where libpq's modes may check one or neither.
#[derive(Debug)]
struct Verifier {
    trusted: Option<Trusted>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(own)?;
        if let Some(Trusted { certificates, anchors }) = &self.trusted {
            match verify_server_cert_signed_by_trust_anchor(&parsed, anchors, chain, now, self.algorithms.all) {
                // A self-signed certificate calls itself an authority, which is refused once its dates have been
                // checked. It will do if it is the very one that the user trusts.
                Err(Error::InvalidCertificate(CertificateError::Other(_))) if certificates.contains(own) => {}
                verdict => verdict?,
            }
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
