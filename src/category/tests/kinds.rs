//! The kinds of message that are easy to misjudge, in every language.

use super::*;

#[test]
fn a_notice_that_names_nothing_is_unclear() {
    assert_all(
        Unclear,
        [
            "Hello {{1}}, your reminder for {{2}} at {{3}}.",
            "Hi {{1}}, {{2}} has been updated on {{3}}.",
            "Dear {{1}}, {{2}}. Please contact our support team with any questions.",
            "Estimado {{1}}, aviso de {{2}} para el {{3}}.",
            "Seu {{1}} para {{2}}: {{3}}.",
            "Halo {{1}}, pemberitahuan untuk {{2}} pada {{3}}.",
            "Bonjour {{1}}, votre rappel pour le {{2}} à {{3}}.",
            "Ciao {{1}}, il tuo promemoria per il {{2}} alle {{3}}.",
            "Hallo {{1}}, Ihre Erinnerung für {{2}} am {{3}}.",
            "السلام عليكم {{1}}، إشعار لكم بتاريخ {{2}}.",
            "नमस्ते {{1}}, आपके लिए सूचना: {{2}}",
            "Namaste {{1}}, aapke liye update: {{2}}",
        ],
    );
}

#[test]
fn an_imperative_is_no_evidence() {
    assert_none_passes([
        "Start your course today.",
        "Send your order tonight for delivery tomorrow.",
        "Manda tu pedido hoy y llega mañana.",
        "Envie seu pedido hoje e chega amanhã.",
        "Kirim pesanan Anda sekarang supaya tiba besok.",
        "Passez commande aujourd'hui, livraison demain.",
        "Invia il tuo ordine oggi, consegna domani.",
        "Bestellen Sie heute, Lieferung morgen.",
        "أرسل طلبك اليوم والتوصيل غدا",
        "अपना ऑर्डर आज भेजें, डिलीवरी कल होगी।",
        "Apna order aaj bhejein, delivery kal hogi.",
    ]);
}

#[test]
fn a_quote_or_a_job_on_offer_is_unclear() {
    assert_all(
        Unclear,
        [
            "Your quotation {{1}} has been issued.",
            "A delivery job is available on {{1}}. Payout: {{2}}",
            "Tu cotización {{1}} fue enviada.",
            "Sua cotação {{1}} foi enviada.",
            "Penawaran harga {{1}} Anda sudah dikirim.",
            "Votre devis {{1}} a été envoyé.",
            "Il tuo preventivo {{1}} è stato inviato.",
            "Ihr Kostenvoranschlag {{1}} wurde versandt.",
            "تم إرسال عرض السعر لطلبك رقم {{1}}.",
            "आपका कोटेशन {{1}} भेज दिया गया है।",
            "Aapka quote {{1}} ready hai.",
        ],
    );
}

#[test]
fn goodwill_credit_does_not_pass() {
    assert_none_passes([
        "Order {{1}} was delayed, so {{2}} has been credited as an apology.",
        "Tu pedido {{1}} fue cancelado y abonamos {{2}} como compensación.",
        "Seu pedido {{1}} foi cancelado e {{2}} foi creditado como compensação.",
        "Pesanan {{1}} dibatalkan dan saldo {{2}} ditransfer sebagai kompensasi.",
        "Votre commande {{1}} est annulée et {{2}} a été crédité en dédommagement.",
        "Il tuo ordine {{1}} è annullato e {{2}} è stato accreditato per scusarci.",
        "Ihre Bestellung {{1}} wurde storniert und {{2}} aus Kulanz gutgeschrieben.",
        "تم إلغاء طلبك {{1}} وإيداع {{2}} كتعويض.",
        "आपका ऑर्डर {{1}} रद्द हुआ और मुआवजे के तौर पर {{2}} जमा किए गए।",
        "Aapka order {{1}} cancel ho gaya, maafi ke taur par {{2}} jama hue.",
    ]);
}

#[test]
fn a_nudge_to_finish_a_form_does_not_pass() {
    assert_none_passes([
        "Your registration {{1}} is incomplete.",
        "Tu inscripción {{1}} está incompleta.",
        "Sua inscrição {{1}} está incompleta.",
        "Pengajuan {{1}} Anda belum lengkap.",
        "Votre inscription {{1}} est incomplète.",
        "La tua registrazione {{1}} è incompleta.",
        "Ihr Antrag {{1}} ist unvollständig.",
        "لم تكمل تسجيلك رقم {{1}}.",
        "आपका पंजीकरण {{1}} पूरा नहीं हुआ।",
        "Aapka registration {{1}} poora nahi hua.",
    ]);
}

#[test]
fn a_survey_passes_only_when_it_names_an_order_or_a_visit() {
    for (occasion, request) in [
        ("Thanks for your visit on {{1}}.", "Please share your feedback in a short survey."),
        ("Tu pedido {{1}} fue entregado.", "Por favor responde una breve encuesta."),
        ("Seu pedido {{1}} foi entregue.", "Por favor responda uma breve pesquisa."),
        ("Pesanan {{1}} sudah diterima.", "Mohon isi survei singkat."),
        ("Votre commande {{1}} a été livrée.", "Merci de répondre à un court questionnaire."),
        ("Il tuo ordine {{1}} è stato consegnato.", "Rispondi a un breve questionario."),
        ("Ihre Bestellung {{1}} wurde zugestellt.", "Bitte beantworten Sie eine kurze Umfrage."),
        ("تم توصيل طلبك رقم {{1}}.", "نرجو تعبئة الاستبيان."),
        ("आपका ऑर्डर {{1}} डिलीवर हो गया है।", "कृपया सर्वे भरें।"),
        ("Aapka order {{1}} deliver ho gaya hai.", "Kripya apna feedback dijiye."),
    ] {
        assert_all(Utility, [format!("{occasion} {request}")]);
        assert_none_passes([request]);
    }
}

#[test]
fn an_essential_notice_passes() {
    assert_all(
        Utility,
        [
            "Amber warning for {{1}} until {{2}}. Please stay indoors.",
            "Alerta naranja en {{1}} hasta las {{2}}. Evita salir.",
            "Alerta laranja em {{1}} até {{2}}. Evite sair.",
            "Cuaca ekstrem di {{1}} hingga {{2}}. Harap tetap di rumah.",
            "Une panne affecte le réseau à {{1}} jusqu'à {{2}}.",
            "Un guasto alla linea a {{1}} sarà risolto entro le {{2}}.",
            "Warnung vor Glatteis in {{1}} bis {{2}}.",
            "أمطار غزيرة في {{1}} حتى {{2}}. يرجى البقاء في المنزل.",
            "तकनीकी समस्या के कारण सेवा {{1}} तक बाधित है।",
            "Technical dikkat ki wajah se service {{1}} tak band hai.",
        ],
    );
}

#[test]
fn consent_passes() {
    assert_all(
        Utility,
        [
            "Do you agree to receive delivery notices on this number?",
            "¿Aceptas recibir recordatorios de tus citas?",
            "Você aceita receber lembretes das suas consultas?",
            "Apakah Anda bersedia menerima pengingat jadwal?",
            "Acceptez-vous de recevoir les notifications de livraison ?",
            "Accetti di ricevere le notifiche di consegna?",
            "Ihre Zustimmung zu Versandhinweisen wurde gespeichert.",
            "هل توافق على تلقي تنبيهات المواعيد؟",
            "आपने सहमति दी है, अब सूचनाएं यहां मिलेंगी।",
            "Aapki sahmati mil gayi hai, reminders yahan milenge.",
        ],
    );
}

#[test]
fn asking_for_consent_to_offers_does_not_pass() {
    assert_none_passes(["Do you agree to receive offers and updates?", "¿Aceptas recibir ofertas y avisos?"]);
}

#[test]
fn an_offer_of_help_passes_only_in_a_chat_that_the_person_asked_for() {
    for (handover, opener) in [
        ("You requested support by email.", "How can I help?"),
        ("Solicitaste ayuda por correo.", "¿Cómo puedo ayudarte?"),
        ("Você solicitou suporte por email.", "Como posso ajudar?"),
        ("Anda meminta bantuan melalui email.", "Ada yang bisa kami bantu?"),
        ("Vous avez demandé de l'assistance.", "Comment pouvons-nous vous aider ?"),
        ("Hai richiesto assistenza.", "Come possiamo aiutarti?"),
        ("Sie haben um Unterstützung gebeten.", "Wie können wir Ihnen helfen?"),
        ("طلبت المساعدة عبر الموقع.", "كيف يمكننا مساعدتك؟"),
        ("आपने मदद मांगी थी।", "हम आपकी क्या मदद कर सकते हैं?"),
        ("Aapne help maangi thi.", "Hum aapki kya madad kar sakte hain?"),
    ] {
        assert_all(Utility, [format!("{handover} {opener}")]);
        assert_none_passes([opener]);
    }
}

#[test]
fn a_reply_to_an_invitation_passes() {
    assert_all(
        Utility,
        [
            "We have your RSVP for {{1}}. Join us on {{2}} at {{3}}.",
            "Tu asistencia a {{1}} está confirmada para el {{2}}.",
            "Obrigado por confirmar presença em {{1}} no dia {{2}}.",
            "Konfirmasi kehadiran Anda di {{1}} sudah kami terima.",
            "Votre participation est confirmée pour le {{1}}.",
            "La tua presenza è confermata per il {{1}}.",
            "Wir haben Ihre Zusage für {{1}} erhalten.",
            "تم تأكيد حضورك يوم {{1}}.",
            "{{1}} में आपकी उपस्थिति की पुष्टि हो गई है।",
            "Aapne {{1}} ke liye register kiya hai. Samay: {{2}}",
        ],
    );
}

#[test]
fn a_welcome_passes_only_when_it_confirms_an_account() {
    assert_all(Utility, ["Welcome to {{1}}! Your account has been activated."]);
    assert_none_passes([
        "Welcome to {{1}}!",
        "Welcome to {{1}}! Your account has been activated. Explore our range.",
    ]);
}

#[test]
fn a_lesson_or_a_report_that_is_ready_passes() {
    assert_all(
        Utility,
        [
            "Your lesson on {{1}} is ready. Tap to start.",
            "Tu informe de {{1}} está listo. Toca para verlo.",
            "Seu relatório de {{1}} está pronto. Toque para ver.",
            "Modul {{1}} Anda sudah tersedia. Ketuk untuk membuka.",
            "Votre rapport de {{1}} est prêt. Appuyez pour le consulter.",
            "La tua lezione di {{1}} è pronta. Tocca per aprirla.",
            "Ihre Auswertung für {{1}} ist fertig. Bitte unten tippen.",
            "تقريرك عن {{1}} جاهز. اضغط للاطلاع.",
            "आपका {{1}} का परिणाम तैयार है। देखने के लिए दबाएँ।",
            "Aapka {{1}} ka lesson taiyar hai. Neeche tap karein.",
        ],
    );
}

#[test]
fn a_promotional_word_in_a_record_is_at_worst_unclear() {
    assert_each(
        |verdict| matches!(verdict, Utility | Unclear),
        [
            "Your order {{1}} from the clearance shelf was dispatched.",
            "Tu pedido {{1}} de las rebajas fue entregado.",
            "Seu pedido {{1}} da promoção foi entregue.",
            "Pesanan promo {{1}} Anda sudah dikirim.",
            "Votre commande {{1}} des soldes a été livrée.",
            "Il tuo ordine {{1}} dei saldi è stato consegnato.",
            "Ihre Bestellung {{1}} aus dem Schlussverkauf wurde zugestellt.",
            "تم شحن طلبك {{1}} من التخفيضات.",
            "सेल वाला आपका ऑर्डर {{1}} भेज दिया गया है।",
            "Sale wala aapka order {{1}} bhej diya gaya hai.",
        ],
    );
}

#[test]
fn words_that_meet_by_accident_are_at_worst_unclear() {
    assert_each(
        |verdict| matches!(verdict, Utility | Unclear),
        [
            "We packed your order today.",
            "Parcel {{1}} is at the shop, now on shelf 4.",
            "Seu pedido {{1}} foi entregue no restaurante Sal e Brasa.",
            "Seu chamado {{1}} foi aberto. A equipe verifica a rede em breve.",
        ],
    );
}

#[test]
fn a_passcode_is_authentication_whatever_it_is_called() {
    assert_all(
        Authentication,
        [
            "Your refund is approved. To verify the account, enter {{1}}.",
            "Your request was received. Code: {{1}}. It expires in 5 minutes.",
            "Beware of scams, your OTP is 4821.",
            "Your request was processed. Your new password is {{1}}.",
            "Seu pedido foi processado. Sua nova senha é {{1}}.",
            "Your payment is pending. Your PIN code is 4821. Don't share it.",
            "Tu solicitud fue recibida. Tu NIP es {{1}}.",
            "Seu pedido foi recebido. Este é o código de confirmação: 482913.",
            "Pengajuan Anda diterima. Kode: {{1}}, rahasiakan.",
            "Votre demande est reçue. Entrez {{1}} pour continuer.",
            "La tua richiesta è registrata. Codice: {{1}}, valido 5 minuti.",
            "Ihr Antrag ist eingegangen. Ihre PIN lautet {{1}}.",
            "تم استلام طلبك. رمز التأكيد {{1}}",
            "आपका आवेदन मिल गया है। कोड {{1}} किसी को न बताएं।",
            "Aapki request mil gayi hai. Code {{1}} kisi ko mat batayein.",
        ],
    );
}

#[test]
fn a_german_noun_counts_alone_and_as_the_end_of_a_compound() {
    for noun in ["Termin", "Arzttermin"] {
        let message = body(&format!("Ihr {noun} ist morgen."));
        assert!(sentences::read(&message)[0].has(signal::Signal::Subject), "{noun}");
    }
}

#[test]
fn a_code_passes_only_when_the_message_says_what_it_refers_to() {
    assert_all(Utility, ["Your order has shipped. Tracking code: {{1}}"]);
    assert_all(Unclear, ["Your order has shipped. Code: {{1}}"]);
}
