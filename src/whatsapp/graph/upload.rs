//! Uploading the sample of a template's header, through Meta's Resumable Upload API.

use reqwest::{Method, header::AUTHORIZATION};
use secrecy::ExposeSecret;

use super::{Credential, Graph, GraphError};
use crate::whatsapp::lenient_json::Object;

impl Graph {
    /// Returns the handle by which a submission names the file.
    pub async fn upload(&self, media_type: &str, bytes: Vec<u8>) -> Result<String, GraphError> {
        let length = bytes.len().to_string();
        let file = [("file_name", "sample"), ("file_length", &length), ("file_type", media_type)];
        // `app` stands for the app that the token belongs to.
        let opened = self.call(self.request(Method::POST, "app", "uploads")?.query(&file)).await?;
        // A session's id ends in a query of its own, so it goes into the URL as it is.
        let session = Object::of(&opened.value)
            .string("id")
            .filter(|id| id.starts_with("upload:") && !id.contains(".."))
            .ok_or_else(|| GraphError::local("Meta opened no upload session"))?;
        let request = match &self.credential {
            Some(Credential::Bearer { token, proof }) => {
                let proof = proof.as_ref().map(|proof| ("appsecret_proof", proof.expose_secret()));
                let request = self.host.request(Method::POST, &format!("{}/{session}", self.version));
                request
                    .header(AUTHORIZATION, format!("OAuth {}", token.expose_secret()))
                    .query(proof.as_slice())
            }
            Some(Credential::Dialog360(_)) | None => self.request(Method::POST, "", &session)?,
        };
        let uploaded = self.call(request.header("file_offset", "0").body(bytes)).await?;
        Object::of(&uploaded.value)
            .string("h")
            .ok_or_else(|| GraphError::local("Meta gave the upload no handle"))
    }
}
